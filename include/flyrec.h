/* flyrec: a flight recorder for native programs. docs/api.md is the manual.
 *
 * Calls return 0 or a negative errno unless they say otherwise, flyrec_last_error() says why one
 * failed, and none changes errno. All may be made from any thread; each says whether it may also
 * be made from a signal handler. */
#ifndef FLYREC_H
#define FLYREC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fields */

enum flyrec_type {
    FLYREC_TYPE_BOOL = 1,
    FLYREC_TYPE_INT8,
    FLYREC_TYPE_UINT8,
    FLYREC_TYPE_INT16,
    FLYREC_TYPE_UINT16,
    FLYREC_TYPE_INT32,
    FLYREC_TYPE_UINT32,
    FLYREC_TYPE_INT64,
    FLYREC_TYPE_UINT64,
    FLYREC_TYPE_FLOAT,
    FLYREC_TYPE_DOUBLE,
    FLYREC_TYPE_STRING,      /* const char *, ending in NUL */
    FLYREC_TYPE_STRING_VIEW, /* struct flyrec_string */
    FLYREC_TYPE_CHARS        /* char[N], ending in NUL or at its end */
};

enum flyrec_unit {
    FLYREC_UNIT_NONE,
    FLYREC_UNIT_BYTES,
    FLYREC_UNIT_NANOSECONDS, /* Time spans. */
    FLYREC_UNIT_MICROSECONDS,
    FLYREC_UNIT_MILLISECONDS,
    FLYREC_UNIT_SECONDS,
    FLYREC_UNIT_TIMESTAMP,  /* Milliseconds since the epoch. */
    FLYREC_UNIT_PERCENTAGE, /* 1.0 is 100%. */
    FLYREC_UNIT_ADDRESS,
    FLYREC_UNIT_FREQUENCY, /* Hertz. */
    FLYREC_UNIT_TIMESPAN = FLYREC_UNIT_NANOSECONDS
};

/* Text that need not end in NUL. */
struct flyrec_string {
    const char *data;
    size_t length;
};

/* One member of the struct that holds an event's values. FLYREC_FIELD fills in the first four. */
struct flyrec_field {
    const char *name;
    uint32_t offset;
    uint32_t size;
    uint32_t type; /* enum flyrec_type */
    uint32_t unit; /* enum flyrec_unit */
    const char *label;
    const char *description;
};

#ifndef __cplusplus
/* FLYREC_FIELD(struct request, bytes, .label = "Sent", .unit = FLYREC_UNIT_BYTES): the name and the
 * type come from the member. One of any other type does not compile. */
#define FLYREC_FIELD(...) FLYREC_PRIVATE_FIELD(__VA_ARGS__, )
#define FLYREC_PRIVATE_FIELD(owner, member, ...)                                                  \
    {                                                                                             \
        .name = #member, .offset = offsetof(owner, member), .size = sizeof(((owner *)0)->member), \
        .type = FLYREC_PRIVATE_TYPE(((owner *)0)->member), __VA_ARGS__                            \
    }

/* clang-format off */
#define FLYREC_PRIVATE_TYPE(value) _Generic((value),                                \
    bool: FLYREC_TYPE_BOOL,                                                         \
    char: (char)-1 < 0 ? FLYREC_TYPE_INT8 : FLYREC_TYPE_UINT8,                      \
    signed char: FLYREC_TYPE_INT8, unsigned char: FLYREC_TYPE_UINT8,                \
    short: FLYREC_TYPE_INT16,      unsigned short: FLYREC_TYPE_UINT16,              \
    int: FLYREC_TYPE_INT32,        unsigned: FLYREC_TYPE_UINT32,                    \
    long: FLYREC_TYPE_INT64,       unsigned long: FLYREC_TYPE_UINT64,               \
    long long: FLYREC_TYPE_INT64,  unsigned long long: FLYREC_TYPE_UINT64,          \
    void *: FLYREC_TYPE_UINT64,    const void *: FLYREC_TYPE_UINT64,                \
    float: FLYREC_TYPE_FLOAT,      double: FLYREC_TYPE_DOUBLE,                      \
    char *: FLYREC_PRIVATE_TEXT(value), const char *: FLYREC_PRIVATE_TEXT(value),   \
    struct flyrec_string: FLYREC_TYPE_STRING_VIEW)
#define FLYREC_PRIVATE_TEXT(value) _Generic(&(value),                               \
    char (*)[sizeof(value)]: FLYREC_TYPE_CHARS,                                     \
    const char (*)[sizeof(value)]: FLYREC_TYPE_CHARS,                               \
    default: FLYREC_TYPE_STRING)
/* clang-format on */
#endif

/* Events */

/* A handle stays valid for the life of the process. NULL is an event that is never enabled. */
typedef struct flyrec_event {
    uint32_t private_enabled;
} flyrec_event;

/* Zero means the default throughout. All that it points to is copied. */
struct flyrec_event_spec {
    size_t size;       /* Of this struct. */
    size_t field_size; /* Of struct flyrec_field. */

    const char *name; /* Java identifiers joined by dots, such as "shop.Request". */
    const char *label;
    const char *description;
    const char *category; /* Levels separated by slashes, such as "Shop/HTTP". */
    const struct flyrec_field *fields;
    size_t field_count;

    /* The defaults of its settings. Texts are written as in a .jfc file. */
    bool disabled;
    bool stack_trace;
    uint32_t skip;            /* Frames to drop from the top, past flyrec's own. */
    const char *stack_filter; /* Patterns of frames to drop, such as "log_*;libssl.so*". */
    const char *threshold;    /* Shorter events are dropped: "20 ms". */
    const char *throttle;     /* At most so many are kept: "100/s". */
    const char *period;       /* "1 s", "beginChunk", "endChunk" or "everyChunk". */

    /* Called each period while the event is enabled, on a thread of flyrec's, to emit it. */
    void (*periodic)(flyrec_event *event, void *context);
    void *periodic_context;
};

#ifndef __cplusplus
#define FLYREC_EVENT_SPEC(...)                                                     \
    (&(const struct flyrec_event_spec){ .size = sizeof(struct flyrec_event_spec),  \
                                        .field_size = sizeof(struct flyrec_field), \
                                        __VA_ARGS__ })
#endif

/* A moment, in units that are flyrec's own. */
typedef uint64_t flyrec_ticks;

#define FLYREC_API __attribute__((visibility("default")))

/* Gives a handle, or NULL. The same name and fields give the same handle again, and it stays
 * registered until it was unregistered as often. Not for signal handlers. */
FLYREC_API flyrec_event *flyrec_event_register(const struct flyrec_event_spec *spec);

/* Disables the event and releases its filter; other threads may go on committing it. Once this has
 * returned, its periodic callback is not running. Not for signal handlers. */
FLYREC_API int flyrec_event_unregister(flyrec_event *event);

/* Whether a recording wants the event. Safe in a signal handler. */
FLYREC_API bool flyrec_enabled(const flyrec_event *event);

/* The start of an event, for flyrec_commit. Safe in a signal handler. */
FLYREC_API flyrec_ticks flyrec_begin(const flyrec_event *event);

/* Records an event that lasted from `start` until now. `values` points to the struct that its
 * fields describe. It never waits: what does not fit is counted as lost. Safe in a signal handler.
 */
FLYREC_API void flyrec_commit(flyrec_event *event, flyrec_ticks start, const void *values);

/* Records an event without a duration. Safe in a signal handler. */
FLYREC_API void flyrec_emit(flyrec_event *event, const void *values);

/* The present moment, while something is being recorded. Safe in a signal handler. */
FLYREC_API flyrec_ticks flyrec_now(void);

/* Generated code */

enum flyrec_code_kind { FLYREC_CODE_METHOD, FLYREC_CODE_STUB };

/* Zero means the default throughout. All that it points to is copied, but for the code. */
struct flyrec_code_spec {
    size_t size; /* Of this struct. */

    const void *start;
    size_t length;
    const char *name;       /* What the runtime itself calls it. */
    const char *guest_name; /* The function of the guest language that it was compiled from. */
    const char *compiler;
    uint32_t kind; /* enum flyrec_code_kind */
    uint32_t tier;
    uint32_t line; /* Where that function starts. */

    /* How its caller is found. With neither of these, it keeps a frame pointer. */
    uint32_t frame_size; /* The bytes that it has on the stack, its return address included. */
    const void
        *eh_frame; /* A CIE and FDEs, at the address that their relative pointers count from. */
    size_t eh_frame_size;
};

#ifndef __cplusplus
#define FLYREC_CODE_SPEC(...) \
    (&(const struct flyrec_code_spec){ .size = sizeof(struct flyrec_code_spec), __VA_ARGS__ })
#endif

/* These may be called before or during a recording. None is for signal handlers. */

/* Names a range of code, in place of any that it overlaps. Call it before the code first runs. */
FLYREC_API int flyrec_code_add(const struct flyrec_code_spec *spec);

/* Both take the start that the code was added with, or last moved to. */
FLYREC_API int flyrec_code_move(const void *from, const void *to);
FLYREC_API int flyrec_code_remove(const void *start);

/* Declares a code heap, or gives it new bounds. Code that lies in none is in the heap "other". */
FLYREC_API int flyrec_code_heap(const char *name, const void *start, size_t length);

/* Memory */

/* For a program with pools of its own: reports a block that it has handed out. Blocks are sampled
 * by their bytes, as malloc's are, so most calls return at once. Safe in a signal handler. */
FLYREC_API void flyrec_block_add(const void *block, size_t size);

/* Call it before the pool can hand the block out again. Safe in a signal handler. */
FLYREC_API void flyrec_block_remove(const void *block);

/* Traces and triggers. All three are safe in a signal handler. */

/* From now on this thread's samples and events carry these ids, of 16 and 8 bytes, in the order in
 * which they are written in hexadecimal. They are copied. Either may be NULL. */
FLYREC_API void flyrec_context_set(const void *trace_id, const void *span_id);
FLYREC_API void flyrec_context_clear(void);

/* Records a flyrec.Trigger event with the caller's stack. Where flyrec was asked for dumps, as by
 * --dump-dir, it writes the time around this call to a file. It never waits. */
FLYREC_API void flyrec_trigger(const char *reason);

/* Control */

/* Lets `flyrec cmd` and jcmd give this process commands, and its forked children too. It starts no
 * recording. Not for signal handlers. */
FLYREC_API int flyrec_listen(void);

/* Runs a command such as "JFR.start name=a filename=a.jfr". Unless `reply` is NULL, *reply is the
 * answer or the complaint, for the caller to free(). Not for signal handlers. */
FLYREC_API int flyrec_command(const char *command, char **reply);

/* Why this thread's last failed call failed; "" before that. Valid until another fails. Not for
 * signal handlers. */
FLYREC_API const char *flyrec_last_error(void);

/* The four calls that sit in hot code are also inline: a load and a branch while disabled. */
#ifndef FLYREC_NO_INLINE
#define FLYREC_PRIVATE_INLINE \
    extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __artificial__))

/* flyrec_commit under a name that the inline one can call. */
FLYREC_API void flyrec_commit_enabled(flyrec_event *event, flyrec_ticks start, const void *values);

FLYREC_PRIVATE_INLINE bool flyrec_enabled(const flyrec_event *event)
{
    if (__builtin_expect(!event, 0))
        return false;
    const volatile uint32_t *enabled = &event->private_enabled;
#ifdef __SANITIZE_THREAD__
    return __atomic_load_n(enabled, __ATOMIC_RELAXED) != 0;
#else
    /* The same load. After an atomic one, GCC would test the handle again. */
    return __builtin_expect(*enabled != 0, 0) != 0;
#endif
}

FLYREC_PRIVATE_INLINE flyrec_ticks flyrec_begin(const flyrec_event *event)
{
    return flyrec_enabled(event) ? flyrec_now() : 0;
}

FLYREC_PRIVATE_INLINE void flyrec_commit(flyrec_event *event, flyrec_ticks start,
                                         const void *values)
{
    if (flyrec_enabled(event)) {
        flyrec_commit_enabled(event, start, values);
        /* Forbids a tail call, which would take the caller's frame off the stack. */
        __asm__ __volatile__("");
    }
}

FLYREC_PRIVATE_INLINE void flyrec_emit(flyrec_event *event, const void *values)
{
    flyrec_commit(event, 0, values);
}
#endif

#ifdef __cplusplus
}
#endif

#endif
