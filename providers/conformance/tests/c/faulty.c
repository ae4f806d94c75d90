/* A good provider and then another, which a test spoils by defining one of these macros. */

#include "protos.h"

#ifndef VERSION
#define VERSION PROTOS_ABI_VERSION
#endif
#ifndef SCHEME
#define SCHEME "second"
#endif
#ifndef FUNCTION
#define FUNCTION "other", "", nothing
#endif
#ifndef METHOD
#define METHOD "method", "", nothing, .role = PROTOS_METHOD
#endif
#ifndef TYPE
#define TYPE .align = 8
#endif
#ifndef PROVIDER
#define PROVIDER PROTOS_ALL(SECOND)
#endif
#ifndef LIBRARY
#define LIBRARY PROTOS_ALL(PROVIDERS)
#endif

protos_status nothing(const protos_call *call, protos_value *result) { return PROTOS_OK; }
void drop(const protos_type *type, void *data) {}

protos_status refuse(const protos_provider *provider, const protos_call *call, void **session) {
    return protos_fail(call, PROTOS_FAILED, "no licence");
}

const protos_parameter DISORDERED[] = { { "a", .flags = PROTOS_OPTIONAL }, { "b" } };
const protos_function FUNCTIONS[] = { { "nothing", "", nothing }, { FUNCTION } };
const protos_function METHODS[] = { { METHOD } };
protos_type THING = { "Thing", .functions = PROTOS_ALL(METHODS), TYPE };
const protos_type *const TYPES[] = { &THING };
const protos_module FIRST[] = { { "module", "", { FUNCTIONS, 1 } } };
const protos_module SECOND[] = { { "module", "", PROTOS_ALL(FUNCTIONS), PROTOS_ALL(TYPES) } };
const protos_provider PROVIDERS[] = { { "First", "first", PROTOS_ALL(FIRST) }, { "Second", SCHEME, PROVIDER } };
const protos_exports EXPORTS = { LIBRARY };

uint32_t protos_abi_version(void) { return VERSION; }
const protos_exports *protos_library(void) { return &EXPORTS; }
