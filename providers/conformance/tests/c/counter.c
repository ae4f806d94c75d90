/* A provider in plain C. */

#include <stdlib.h>

#include "protos.h"

/* Each Actor has its own total. */
static protos_status open_session(const protos_provider *provider, const protos_call *call, void **session) {
    *session = calloc(1, sizeof(int64_t));
    return *session ? PROTOS_OK : protos_fail(call, PROTOS_FAILED, "out of memory");
}

static protos_status add(const protos_call *call, protos_value *result) {
    int64_t *total = call->session, amount;
    if (!protos_as_int(protos_argument(call, 0), &amount)) {
        return protos_fail(call, PROTOS_MISMATCH, "argument `amount` of `add`: expected an Integer");
    }
    if (amount < 0 || amount > INT64_MAX - *total) {
        return protos_fail(call, PROTOS_FAILED, "out of range");
    }
    *result = protos_int(*total += amount);
    return PROTOS_OK;
}

static const protos_parameter ADD[] = { { "amount", "Integer" } };
static const protos_function FUNCTIONS[] = {
    { "add", "Answers the new total.", add, PROTOS_ALL(ADD), "Integer", .flags = PROTOS_USES_SESSION },
};
static const protos_module MODULES[] = { { "total", .functions = PROTOS_ALL(FUNCTIONS) } };
static const protos_provider PROVIDERS[] = { { "Counter", "counter", PROTOS_ALL(MODULES), open_session, free } };
static const protos_exports EXPORTS = { PROTOS_ALL(PROVIDERS) };

uint32_t protos_abi_version(void) { return PROTOS_ABI_VERSION; }
const protos_exports *protos_library(void) { return &EXPORTS; }
