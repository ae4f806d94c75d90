/* Uses each of the host's functions from C, and makes the slips that the host forgives. */

#include <stdatomic.h>
#include <stdlib.h>

#include "protos.h"

#define ENTRY(name) static protos_status name(const protos_call *call, protos_value *result)
#define HOST(name, ...) call->api->name(call, __VA_ARGS__)
#define ARGUMENT(index) protos_argument(call, index)

/* ---- Values ---- */

ENTRY(answer) {
    *result = protos_int(42);
    return PROTOS_OK;
}

/* Takes a value apart, and makes another like it. */
ENTRY(rebuild) {
    protos_value value = ARGUMENT(0), *first;
    protos_text parts[2];
    protos_values values;
    double real;
    float lanes[3];
    uint32_t family = HOST(family, value);
    if (HOST(text, value, parts)) return HOST(new_text, parts[0], result);
    if (HOST(bytes, value, parts)) return HOST(new_bytes, parts[0], result);
    if (HOST(ratio, value, parts)) return HOST(new_ratio, parts[0], parts[1], result);
    if (family == PROTOS_FAMILY_MAP || family == PROTOS_FAMILY_OBJECT) {
        PROTOS_TRY(HOST(pairs, value, &values));
        return family == PROTOS_FAMILY_MAP ? HOST(new_map, values, result) : HOST(new_object, values, result);
    }
    if (HOST(elements, value, &values)) {
        PROTOS_TRY(HOST(new_array, values.len, &first, result));
        for (size_t index = 0; index < values.len; index++) first[index] = values.data[index];
    } else if (protos_as_float(value, &real)) {
        *result = protos_float(real);
    } else if (protos_as_vector(value, lanes)) {
        *result = family == PROTOS_FAMILY_VEC2 ? protos_vec2(lanes[0], lanes[1]) : protos_vec3(lanes[0], lanes[1], lanes[2]);
    } else if (family == PROTOS_FAMILY_BOOLEAN) {
        *result = protos_bool(protos_tag(value) == PROTOS_TAG_TRUE);
    } else {
        return call->api->new_error(PROTOS_MISMATCH, HOST(is_function, value) ? HOST(describe, value) : HOST(brief, value));
    }
    return PROTOS_OK;
}

ENTRY(slot) { return HOST(slot, ARGUMENT(0), ARGUMENT(1), result); }
ENTRY(fail) { return protos_fail(call, (uint32_t)ARGUMENT(0).bits, "no luck"); }
ENTRY(reserve) { return HOST(check_room, ARGUMENT(0).bits); }

/* ---- Host types ---- */

typedef struct {
    double x;
    protos_handle tag;
} Box;

static protos_type BOX, ID;
static atomic_int live_boxes;

ENTRY(box_new) {
    Box box = { 0 };
    protos_as_float(ARGUMENT(0), &box.x);
    PROTOS_TRY(HOST(new_host, &BOX, &box, result));
    live_boxes++;
    return PROTOS_OK;
}

static void box_drop(const protos_type *type, void *data) {
    protos_release(&((Box *)data)->tag);
    live_boxes--;
}

static void box_trace(const protos_type *type, void *data, const protos_tracer *tracer) {
    protos_trace_handle(tracer, &((Box *)data)->tag);
}

#define ACCESSOR(name, access, body) \
    ENTRY(name) { \
        protos_borrow borrow; \
        PROTOS_TRY(HOST(borrow, &BOX, call->receiver, access, &borrow)); \
        Box *box = borrow.data; \
        body; \
        borrow.end(borrow.count, access); \
        return PROTOS_OK; \
    }

ACCESSOR(get_x, PROTOS_SHARED, *result = protos_float(box->x))
ACCESSOR(box_grow, PROTOS_EXCLUSIVE, box->x *= 2)
ACCESSOR(get_tag, PROTOS_SHARED, *result = protos_kept(call, &box->tag))
ACCESSOR(set_tag, PROTOS_EXCLUSIVE, (protos_release(&box->tag), box->tag = protos_keep(call, ARGUMENT(0))))

ENTRY(live) {
    *result = protos_int(live_boxes);
    return PROTOS_OK;
}

ENTRY(id_new) { return HOST(pack, &ID, ARGUMENT(0).bits, result); }

ENTRY(id_index) {
    uint64_t bits;
    PROTOS_TRY(HOST(unpack, &ID, call->receiver, &bits));
    *result = protos_int((int64_t)bits);
    return PROTOS_OK;
}

/* ---- Callbacks ---- */

/* Calls the first argument with the others. */
ENTRY(apply) {
    protos_values rest = { call->arguments.data + 1, call->arguments.len - 1 };
    return HOST(invoke, ARGUMENT(0), protos_null(), rest, result);
}

/* Answers the message of what a callback throws. */
ENTRY(attempt) {
    protos_status thrown = apply(call, result);
    if (!thrown || call->api->error_kind(thrown) != PROTOS_THROWN) return thrown;
    protos_status copy = call->api->clone_error(thrown);
    call->api->free_error(thrown);
    protos_status status = HOST(new_text, call->api->error_message(copy, false), result);
    call->api->free_error(copy);
    return status;
}

/* `object.n = object.n.negated()`, and answers a String that was made beforehand. */
ENTRY(negate) {
    protos_value name, selector, number;
    PROTOS_TRY(call->api->prepare(call));
    PROTOS_TRY(HOST(new_text, protos_text_of("pinned"), result));
    PROTOS_TRY(HOST(name, protos_text_of("n"), &name));
    HOST(pin, *result);
    HOST(pin, name);
    PROTOS_TRY(HOST(get, ARGUMENT(0), name, &number));
    PROTOS_TRY(HOST(name, protos_text_of("negated"), &selector));
    PROTOS_TRY(HOST(invoke, number, selector, (protos_values){ 0 }, &number));
    return HOST(set, ARGUMENT(0), name, number);
}

/* Lends a Box to the first argument. If there is a second, it ends the loan and calls that too. */
ENTRY(lend) {
    Box box = { 3 };
    protos_value lent;
    size_t loans = call->api->loan_count(call);
    PROTOS_TRY(HOST(lend, &BOX, &box, &lent));
    PROTOS_TRY(HOST(invoke, ARGUMENT(0), protos_null(), (protos_values){ &lent, 1 }, result));
    *result = protos_float(box.x);
    if (call->arguments.len < 2) return PROTOS_OK;
    HOST(end_loans, loans);
    return HOST(invoke, ARGUMENT(1), protos_null(), (protos_values){ &lent, 1 }, result);
}

/* ---- Futures ---- */

static bool later_poll(void *data, const protos_api *api, const protos_waker *waker) {
    if (++*(int *)data == 3) return true;
    protos_waker *clone = api->clone_waker(waker);
    api->wake(clone);
    api->free_waker(clone);
    return false;
}

static protos_status later_finish(void *data, const protos_call *call, protos_value *result) {
    *result = protos_int(*(int *)data);
    return PROTOS_OK;
}

ENTRY(later) {
    protos_future future = { calloc(1, sizeof(int)), later_poll, later_finish, free };
    *result = HOST(spawn, protos_text_of("later"), future);
    return PROTOS_OK;
}

/* ---- Slips ---- */

ENTRY(first) {
    *result = call->arguments.data[0];
    return PROTOS_OK;
}

ENTRY(object_of) { return HOST(new_object, call->arguments, result); }
ENTRY(not_utf8) { return HOST(new_text, protos_text_of("\xff"), result); }
ENTRY(pack_box) { return HOST(pack, &BOX, 0, result); }
ENTRY(allocate_id) { return HOST(new_host, &ID, result, result); }

/* ---- Tables ---- */

static const protos_parameter ONE[] = { { "value" } };
static const protos_parameter TWO[] = { { "first" }, { "second" } };
static const protos_parameter REST[] = { { "first" }, { "others", .flags = PROTOS_REST } };
static const protos_parameter NAMED[] = {
    { "a", "Any", PROTOS_OPTIONAL | PROTOS_NAMED },
    { "b", "Any", PROTOS_OPTIONAL | PROTOS_NAMED },
};
static const protos_parameter GAP[] = {
    { "block" },
    { "a", "Any", PROTOS_OPTIONAL | PROTOS_NAMED },
    { "b", "Any", PROTOS_OPTIONAL | PROTOS_NAMED },
};

static const protos_field BOX_FIELDS[] = { { { "x", .entry = get_x } }, { { "tag", .entry = get_tag }, set_tag } };
static const protos_function BOX_FUNCTIONS[] = {
    { "Box", "", box_new, PROTOS_ALL(ONE), .role = PROTOS_CONSTRUCTOR },
    { "grow", "", box_grow, .role = PROTOS_METHOD },
};
static protos_type BOX = {
    "Box", "", sizeof(Box), _Alignof(Box), 0, PROTOS_ALL(BOX_FIELDS), PROTOS_ALL(BOX_FUNCTIONS), box_drop, box_trace,
};

static const protos_field ID_FIELDS[] = { { { "index", .entry = id_index } } };
static protos_type ID = { "Id", .flags = PROTOS_PACKED, .fields = PROTOS_ALL(ID_FIELDS) };

static const protos_function FUNCTIONS[] = {
    { "ANSWER", "", answer, .role = PROTOS_CONSTANT },
    { "rebuild", "", rebuild, PROTOS_ALL(ONE) },
    { "slot", "", slot, PROTOS_ALL(TWO) },
    { "fail", "", fail, PROTOS_ALL(ONE) },
    { "reserve", "", reserve, PROTOS_ALL(ONE) },
    { "live", "", live },
    { "id", "", id_new, PROTOS_ALL(ONE) },
    { "apply", "", apply, PROTOS_ALL(REST), .flags = PROTOS_CALLS_BACK },
    { "attempt", "", attempt, PROTOS_ALL(ONE), .flags = PROTOS_CALLS_BACK },
    { "negate", "", negate, PROTOS_ALL(ONE), .flags = PROTOS_CALLS_BACK },
    { "lend", "", lend, PROTOS_ALL(REST), .flags = PROTOS_CALLS_BACK },
    { "later", "", later },
    { "first", "", first, PROTOS_ALL(NAMED) },
    { "objectOf", "", object_of, PROTOS_ALL(NAMED) },
    { "applyWithGap", "", apply, PROTOS_ALL(GAP), .flags = PROTOS_CALLS_BACK },
    { "applyUndeclared", "", apply, PROTOS_ALL(REST) },
    { "lendUndeclared", "", lend, PROTOS_ALL(REST) },
    { "notUtf8", "", not_utf8 },
    { "packBox", "", pack_box },
    { "allocateId", "", allocate_id },
};
static const protos_type *const TYPES[] = { &BOX };
static const char SCRIPT[] = "twice: (block) => apply(block) + apply(block)";
static const protos_module MODULES[] = {
    { "all", "", PROTOS_ALL(FUNCTIONS), PROTOS_ALL(TYPES), "all.protos", { SCRIPT, sizeof SCRIPT - 1 } },
};
static const protos_provider PROVIDERS[] = { { "Everything", "c", PROTOS_ALL(MODULES) } };
static const protos_exports EXPORTS = { PROTOS_ALL(PROVIDERS) };

uint32_t protos_abi_version(void) { return PROTOS_ABI_VERSION; }
const protos_exports *protos_library(void) { return &EXPORTS; }
