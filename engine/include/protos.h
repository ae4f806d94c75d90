/* The provider ABI of protos-engine, for C11 and C++.
 *
 * A provider library exports the two functions at the end of this file. It links against nothing: the host passes its
 * own functions to each call, as `call->api`.
 *
 * TABLES. Everything that `protos_library` leads to must last, unchanged, until the program ends; a library is never
 * unloaded. Text is UTF-8. A `const char *` that is null stands for "", and zero is the right default for every field
 * that a provider has no use for.
 *
 * VALUES. A `protos_value` belongs to the engine whose call supplied or made it. Scalars, vectors and packed values
 * last for ever. Any other is good until the function returns or, if that is sooner, until its next `prepare`,
 * `invoke`, `get` or `set`, which may collect garbage. So is any text or slice that the host answers. These last
 * longer:
 *   - the receiver, the arguments and whatever was pinned: until the function returns. So does a String's text, but a
 *     slice of elements or bytes does not, since a script may change those;
 *   - a value that was kept: until its root is released. Use it only in calls with the same `engine_id`.
 *
 * ERRORS. A function that can fail answers a `protos_status`, which is null for success. Any other is an error that
 * the host made and the receiver now owns: return it, or pass it to `free_error`. `out` is written only on success.
 * Nothing may leave a function by `longjmp` or by an exception.
 *
 * THREADS. Each Actor is an engine, with its own `engine_id` and its own sessions. One engine's calls never overlap,
 * except by nesting through callbacks, but they may come from different threads; and several engines run at once.
 * A `protos_call` may be used only by the function that was given it, on its thread, and not while that function is
 * inside `invoke`. The host's functions that take no call may be used on any thread at any time.
 */

#ifndef PROTOS_H
#define PROTOS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A host loads only libraries of exactly its own version. */
#define PROTOS_ABI_VERSION 1

/* Initialises any `{ data, len }` from an array. */
#define PROTOS_ALL(array) { (array), sizeof(array) / sizeof((array)[0]) }

/* ---- Values ---- */

/* The low 8 bits of `head` are a tag. A value of all zeros is not valid: use `protos_null`. */
typedef struct protos_value {
    uint64_t head;
    uint64_t bits;
} protos_value;

/* The tags that a library may read and make. Every other is the host's own. */
enum {
    PROTOS_TAG_NULL = 1,
    PROTOS_TAG_FALSE = 2,
    PROTOS_TAG_TRUE = 3,
    PROTOS_TAG_INT = 4,    /* `bits` is an int64_t. Larger Integers are read with `ratio`. */
    PROTOS_TAG_FLOAT = 5,  /* `bits` is a double. */
    PROTOS_TAG_VEC2 = 6,   /* `bits` is two floats, with x in the low half. */
    PROTOS_TAG_VEC3 = 7,   /* The same, and z is the high half of `head`. */
    PROTOS_TAG_OMITTED = 8 /* An argument that was left out. As a result, or in `invoke` or `set`, it is null. */
};

/* What `family` answers. */
enum {
    PROTOS_FAMILY_NULL,
    PROTOS_FAMILY_BOOLEAN,
    PROTOS_FAMILY_INTEGER,
    PROTOS_FAMILY_FLOAT,
    PROTOS_FAMILY_VEC2,
    PROTOS_FAMILY_VEC3,
    PROTOS_FAMILY_FRACTION,
    PROTOS_FAMILY_COMPLEX,
    PROTOS_FAMILY_STRING,
    PROTOS_FAMILY_BYTES,
    PROTOS_FAMILY_ARRAY,
    PROTOS_FAMILY_LIST,
    PROTOS_FAMILY_MAP,
    PROTOS_FAMILY_CLOSURE,
    PROTOS_FAMILY_OBJECT,
    PROTOS_FAMILY_HOST,
    PROTOS_FAMILY_PACKED
};

/* Text or bytes, with no zero at the end. With no length, `data` may be null. */
typedef struct protos_text {
    const char *data;
    size_t len;
} protos_text;

typedef struct protos_values {
    const protos_value *data;
    size_t len;
} protos_values;

/* ---- Errors ---- */

typedef struct protos_error protos_error;
typedef protos_error *protos_status;

#define PROTOS_OK ((protos_status)0)

/* The kinds of error, and what a script gets when a function returns one. */
enum {
    PROTOS_REFUSED,  /* A plain Error: the function did nothing. */
    PROTOS_MISMATCH, /* The same, for a value of the wrong type. From a method named `==`, the answer is `false`. */
    PROTOS_LIMIT,    /* The entry or task ends, as when it passes `max_memory`. */
    PROTOS_FAILED,   /* A ForeignError, with the text as its `message`. */
    PROTOS_CRASHED,  /* A ForeignError with no `message`. The text is only for the report. */
    PROTOS_THROWN    /* What left a callback. If the same call returns it, the Error or `^` goes on as itself. */
};

/* ---- Calls ---- */

typedef struct protos_api protos_api;
typedef struct protos_type protos_type;
typedef struct protos_root protos_root;
typedef struct protos_waker protos_waker;

typedef struct protos_call {
    const protos_api *api;
    void *engine;            /* The host's own. */
    uint64_t engine_id;      /* Never zero, and never reused. */
    void *session;           /* What `open_session` made, with PROTOS_USES_SESSION; otherwise null. */
    protos_value receiver;   /* `this`. A script can make it anything, so check it with `borrow` or `unpack`. */
    protos_values arguments; /* Their count has been checked. Read optional ones with `protos_argument`. */
    bool may_call_back;      /* Whether the function has PROTOS_CALLS_BACK. */
} protos_call;

/* A function, a constant or an accessor. `*result` starts as null. */
typedef protos_status (*protos_entry)(const protos_call *call, protos_value *result);

/* The kinds of borrow. A value has any number of shared ones, or one other. */
enum {
    PROTOS_SHARED,
    PROTOS_EXCLUSIVE,
    PROTOS_OWNING /* Exclusive, of a value that is not lent, so that the borrower may take it away. */
};

/* End each borrow once, before its value stops being good: `end(count, access)`, with the access that began it.
 * Ending one as PROTOS_OWNING says that the data was taken, and is not to be dropped; if it was not, end it as
 * PROTOS_EXCLUSIVE. */
typedef struct protos_borrow {
    void *data;
    void *count;
    void (*end)(void *count, uint32_t access);
} protos_borrow;

/* The work behind a Future. The host uses it from one thread at a time. */
typedef struct protos_future {
    void *data;
    /* Answers whether the work is done, without blocking. If not, it must arrange a `wake` of a clone of `waker`. */
    bool (*poll)(void *data, const protos_api *api, const protos_waker *waker);
    /* Gives the outcome, once `poll` has answered true. Its call has no session and cannot call back. */
    protos_status (*finish)(void *data, const protos_call *call, protos_value *result);
    /* Called once: after `finish`, or instead of it when the Future is cancelled or its engine ends. May be null. */
    void (*drop)(void *data);
} protos_future;

/* A visit to the values that a host value keeps. `protos_trace_handle` does all that it asks. */
typedef struct protos_tracer {
    const protos_api *api;
    uint64_t engine_id;
    void *context;
    /* Answers the value's new root, or null, to replace the old one. If the function itself is null, the owner is
     * about to be dropped, and the values that have no root may be gone already. */
    protos_root *(*reroot)(void *context, protos_value value);
} protos_tracer;

struct protos_api {
    /* Copies `text`. */
    protos_status (*new_error)(uint32_t kind, protos_text text);
    uint32_t (*error_kind)(const protos_error *error);
    /* One line, or the full report with its stack. It lasts as long as the error. */
    protos_text (*error_message)(const protos_error *error, bool is_full);
    protos_status (*clone_error)(const protos_error *error);
    /* Null is ignored. */
    void (*free_error)(protos_status error);

    uint32_t (*family)(const protos_call *call, protos_value value);
    /* Such as "a String", for a message. It lasts for ever. */
    protos_text (*describe)(const protos_call *call, protos_value value);
    /* The start of what `print` would write. */
    protos_text (*brief)(const protos_call *call, protos_value value);
    /* Whether it is a Closure, or overrides `call`. */
    bool (*is_function)(const protos_call *call, protos_value value);
    /* These four answer false for a value of another family: a String; Bytes; an Array or a List; and an Integer or
     * a Fraction, as its numerator and denominator in little-endian two's complement. */
    bool (*text)(const protos_call *call, protos_value value, protos_text *out);
    bool (*bytes)(const protos_call *call, protos_value value, protos_text *out);
    bool (*elements)(const protos_call *call, protos_value value, protos_values *out);
    bool (*ratio)(const protos_call *call, protos_value value, protos_text out[2]);
    /* A Map's keys and values, or anything else's local slot names and values, in turn. */
    protos_status (*pairs)(const protos_call *call, protos_value value, protos_values *out);
    /* A slot, local or inherited; or an omitted value if there is none. `name` is a String. */
    protos_status (*slot)(const protos_call *call, protos_value value, protos_value name, protos_value *out);

    /* Fails with PROTOS_LIMIT if `bytes` is past `max_memory`. Ask before allocating a size that a script chose. */
    protos_status (*check_room)(const protos_call *call, size_t bytes);
    /* As `new_text`, but interned, which is quicker for a slot's name. */
    protos_status (*name)(const protos_call *call, protos_text text, protos_value *out);
    /* Fails unless it is UTF-8. Like all of these, it copies what it is given. */
    protos_status (*new_text)(const protos_call *call, protos_text text, protos_value *out);
    protos_status (*new_bytes)(const protos_call *call, protos_text bytes, protos_value *out);
    protos_status (*new_ratio)(const protos_call *call, protos_text numerator, protos_text denominator,
                               protos_value *out);
    /* An Array of nulls, which may be overwritten through `*elements` until anything can collect. Never store an
     * omitted value there. */
    protos_status (*new_array)(const protos_call *call, size_t len, protos_value **elements, protos_value *out);
    /* Keys and values in turn; and names and values in turn. */
    protos_status (*new_map)(const protos_call *call, protos_values pairs, protos_value *out);
    protos_status (*new_object)(const protos_call *call, protos_values pairs, protos_value *out);

    /* A root for the value, or null if it needs none. It may outlive the engine, but must still be released. */
    protos_root *(*keep)(const protos_call *call, protos_value value);
    /* Null is ignored. */
    void (*release)(protos_root *root);
    /* Keeps the value until the function returns. */
    void (*pin)(const protos_call *call, protos_value value);

    /* Moves `type->size` bytes into a new host value, which drops them. On failure they are still the caller's. */
    protos_status (*new_host)(const protos_call *call, const protos_type *type, void *source, protos_value *out);
    /* Fails if the value has another type, has expired or moved, or is borrowed in a way that conflicts. */
    protos_status (*borrow)(const protos_call *call, const protos_type *type, protos_value value, uint32_t access,
                            protos_borrow *out);
    /* For a type with PROTOS_PACKED. */
    protos_status (*pack)(const protos_call *call, const protos_type *type, uint64_t bits, protos_value *out);
    protos_status (*unpack)(const protos_call *call, const protos_type *type, protos_value value, uint64_t *out);
    /* A host value for data that stays where it is, to pass to callbacks. It needs PROTOS_CALLS_BACK, and expires at
     * `end_loans` or when the function returns. */
    protos_status (*lend)(const protos_call *call, const protos_type *type, void *data, protos_value *out);
    size_t (*loan_count)(const protos_call *call);
    /* Ends the loans made since this call's `loan_count` answered `count`. */
    void (*end_loans)(const protos_call *call, size_t count);

    /* These five need PROTOS_CALLS_BACK. `prepare` only lets the collector work, as a long loop should. */
    protos_status (*prepare)(const protos_call *call);
    /* Spends fuel for slow work, and fails if any limit has been passed. Return that error. */
    protos_status (*charge)(const protos_call *call, uint64_t units);
    /* `callee(arguments)` if `selector` is null, and otherwise `callee.selector(arguments)`. It cannot wait. */
    protos_status (*invoke)(const protos_call *call, protos_value callee, protos_value selector,
                            protos_values arguments, protos_value *out);
    /* `object.name`, and `object.name = value`. */
    protos_status (*get)(const protos_call *call, protos_value object, protos_value name, protos_value *out);
    protos_status (*set)(const protos_call *call, protos_value object, protos_value name, protos_value value);

    /* A Future of the work. Errors call it `name`, which must last for ever. */
    protos_value (*spawn)(const protos_call *call, protos_text name, protos_future future);
    /* The waker that `poll` is given lasts only for that call. A clone lasts until it is freed. */
    protos_waker *(*clone_waker)(const protos_waker *waker);
    void (*wake)(const protos_waker *waker);
    void (*free_waker)(protos_waker *waker);
};

/* ---- Tables ---- */

/* A parameter's flags. The required come first, then the optional, and last one that takes the rest. */
enum { PROTOS_OPTIONAL = 1, PROTOS_REST = 2, PROTOS_NAMED = 4 };

typedef struct protos_parameter {
    const char *name;
    const char *type_name; /* Only for people to read: the function checks its own arguments. */
    uint32_t flags;
} protos_parameter;

/* A function's role. */
enum {
    PROTOS_FUNCTION,    /* A member of a module, or of a type itself. */
    PROTOS_METHOD,      /* Inherited by a type's values. An operator is a method with a name such as "+" or "at". */
    PROTOS_CONSTANT,    /* Run at each Actor's import, for the value of a slot. */
    PROTOS_CONSTRUCTOR, /* What calling a type runs. */
    PROTOS_EACH         /* A method named "each", which answers the Array that the script's block walks. */
};

/* A function's flags. Only a module's functions have a session. Constants and fields cannot call back. */
enum { PROTOS_USES_SESSION = 1, PROTOS_CALLS_BACK = 2 };

typedef struct protos_function {
    const char *name;
    const char *doc;
    protos_entry entry;
    struct { const protos_parameter *data; size_t len; } parameters;
    const char *result; /* Its type, for people to read. */
    uint32_t role;
    uint32_t flags;
} protos_function;

/* A slot of a type's values. `set` is given one argument, and is null if the slot is read-only. */
typedef struct protos_field {
    protos_function get;
    protos_entry set;
} protos_field;

/* A type's flags. */
enum {
    PROTOS_PACKED = 1,  /* Its values are 64 bits, compared by those and never allocated. They cross between Actors. */
    PROTOS_SENDABLE = 2 /* A copy of its bytes may go to another Actor. It has no `drop`, and keeps no values. */
};

/* Its address stands for the type. The host writes `reserved`, so DO NOT DECLARE ONE `const`. */
struct protos_type {
    const char *name;
    const char *doc;
    size_t size;
    size_t align;
    uint32_t flags;
    struct { const protos_field *data; size_t len; } fields;
    struct { const protos_function *data; size_t len; } functions;
    /* Frees what the data owns. It may be null. It runs inside the collector, as `trace` does. */
    void (*drop)(const protos_type *type, void *data);
    /* Shows the tracer the values that the data keeps, so that a cycle through them can be collected. They must be
     * the same ones each time, unless it was borrowed in between, and be used only under a borrow. It may be null. */
    void (*trace)(const protos_type *type, void *data, const protos_tracer *tracer);
    /* The memory that the data points to, which then counts against `max_memory`. It may be null. */
    size_t (*owned_bytes)(const protos_type *type, void *data);
    const void *context; /* The library's own. */
    void *reserved;      /* Starts as null. */
};

/* All or part of the module `scheme:target`. */
typedef struct protos_module {
    const char *target;
    const char *doc;
    struct { const protos_function *data; size_t len; } functions;
    struct { const protos_type *const *data; size_t len; } types;
    const char *script_name;
    protos_text script; /* Protos source that runs on import. It sees the other members, and adds its own. */
} protos_module;

typedef struct protos_provider {
    const char *name;   /* For the host's messages. */
    const char *scheme; /* Matches [a-z][a-z0-9+.-]*, and is not reserved. */
    struct { const protos_module *data; size_t len; } modules;
    /* Runs at an Actor's first import. If it fails, the next import tries again. It may be null. */
    protos_status (*open_session)(const struct protos_provider *provider, const protos_call *call, void **session);
    /* Runs once for each session that opened, when its Actor ends. It may be null. */
    void (*close_session)(void *session);
    const void *context; /* The library's own. */
} protos_provider;

typedef struct protos_exports {
    struct { const protos_provider *data; size_t len; } providers;
    const char *refusal; /* If it is set, loading fails with this reason. */
} protos_exports;

#ifdef _WIN32
#define PROTOS_EXPORT __declspec(dllexport)
#else
#define PROTOS_EXPORT __attribute__((visibility("default")))
#endif

/* Answers PROTOS_ABI_VERSION. The host calls it first, and nothing else if it speaks another. */
PROTOS_EXPORT uint32_t protos_abi_version(void);
/* Answers the same tables every time. */
PROTOS_EXPORT const protos_exports *protos_library(void);

/* ---- Conveniences, which are no part of the ABI ---- */

static inline protos_value protos_words(uint64_t head, uint64_t bits) {
    protos_value value = { head, bits };
    return value;
}

static inline unsigned protos_tag(protos_value value) { return (unsigned)(value.head & 0xff); }
static inline protos_value protos_null(void) { return protos_words(PROTOS_TAG_NULL, 0); }
static inline protos_value protos_bool(bool it) { return protos_words(it ? PROTOS_TAG_TRUE : PROTOS_TAG_FALSE, 0); }
static inline protos_value protos_int(int64_t it) { return protos_words(PROTOS_TAG_INT, (uint64_t)it); }

static inline protos_value protos_float(double it) {
    uint64_t bits;
    memcpy(&bits, &it, sizeof bits);
    return protos_words(PROTOS_TAG_FLOAT, bits);
}

static inline uint64_t protos_lane(float it) {
    uint32_t bits;
    memcpy(&bits, &it, sizeof bits);
    return bits;
}

static inline protos_value protos_vec2(float x, float y) {
    return protos_words(PROTOS_TAG_VEC2, protos_lane(x) | protos_lane(y) << 32);
}

static inline protos_value protos_vec3(float x, float y, float z) {
    return protos_words(PROTOS_TAG_VEC3 | protos_lane(z) << 32, protos_vec2(x, y).bits);
}

static inline bool protos_as_int(protos_value value, int64_t *out) {
    if (protos_tag(value) != PROTOS_TAG_INT) return false;
    *out = (int64_t)value.bits;
    return true;
}

/* Takes a small Integer too. */
static inline bool protos_as_float(protos_value value, double *out) {
    if (protos_tag(value) == PROTOS_TAG_INT) *out = (double)(int64_t)value.bits;
    else if (protos_tag(value) == PROTOS_TAG_FLOAT) memcpy(out, &value.bits, sizeof *out);
    else return false;
    return true;
}

/* The z of a Vec2 is zero. */
static inline bool protos_as_vector(protos_value value, float out[3]) {
    uint32_t lanes[3] = { (uint32_t)value.bits, (uint32_t)(value.bits >> 32), (uint32_t)(value.head >> 32) };
    if (protos_tag(value) != PROTOS_TAG_VEC2 && protos_tag(value) != PROTOS_TAG_VEC3) return false;
    memcpy(out, lanes, sizeof lanes);
    return true;
}

/* Null, if the argument was left out. */
static inline protos_value protos_argument(const protos_call *call, size_t index) {
    bool is_given = index < call->arguments.len && protos_tag(call->arguments.data[index]) != PROTOS_TAG_OMITTED;
    return is_given ? call->arguments.data[index] : protos_null();
}

static inline protos_text protos_text_of(const char *string) {
    protos_text text = { string, strlen(string) };
    return text;
}

static inline protos_status protos_fail(const protos_call *call, uint32_t kind, const char *message) {
    return call->api->new_error(kind, protos_text_of(message));
}

/* Returns the error of an operation that fails. */
#define PROTOS_TRY(operation) \
    do { \
        protos_status protos_failure = (operation); \
        if (protos_failure) return protos_failure; \
    } while (0)

/* A kept value. One of all zeros holds nothing. */
typedef struct protos_handle {
    protos_value value;
    protos_root *root;
    const protos_api *api;
    uint64_t engine_id;
} protos_handle;

static inline protos_handle protos_keep(const protos_call *call, protos_value value) {
    protos_handle handle = { value, call->api->keep(call, value), call->api, call->engine_id };
    return handle;
}

/* Null, if it holds nothing or is another engine's. */
static inline protos_value protos_kept(const protos_call *call, const protos_handle *handle) {
    return handle->engine_id == call->engine_id ? handle->value : protos_null();
}

static inline void protos_release(protos_handle *handle) {
    if (handle->root) handle->api->release(handle->root);
    memset(handle, 0, sizeof *handle);
}

static inline void protos_trace_handle(const protos_tracer *tracer, protos_handle *handle) {
    if (tracer->reroot && handle->engine_id == tracer->engine_id) {
        protos_root *root = tracer->reroot(tracer->context, handle->value);
        tracer->api->release(handle->root);
        handle->root = root;
    } else if (!tracer->reroot && !handle->root) {
        handle->engine_id = 0;
    }
}

#ifdef __cplusplus
}
#endif

#endif
