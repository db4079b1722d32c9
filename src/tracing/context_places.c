#include "tracing/context_places.h"

#include "base/sys.h"
#include "tracing/tls.h"
#include "unwind/own_space.h"

/* The read is a checked one: a program's stale pointer must not become a crash. */
static bool read_record(struct address_space *space, uintptr_t address,
                        struct trace_context *context)
{
    struct thread_context record;
    bool is_valid =
        address && space->read(space, &record, address, sizeof record) && record.valid == 1;
    *context = is_valid ? record.ids : (struct trace_context){ 0 };
    return is_valid;
}

static void read_exported(const struct context_places *places, struct address_space *space,
                          uintptr_t thread_pointer, struct trace_context *context)
{
    uintptr_t variable = tls_address(&places->exported, space, thread_pointer);
    uintptr_t record = 0;
    read_record(space,
                variable && space->read(space, &record, variable, sizeof record) ? record : 0,
                context);
}

void context_read_own_exported(const struct context_places *places, int64_t proven_offset,
                               struct trace_context *context)
{
    uintptr_t thread_pointer = cpu_thread_pointer();
    int64_t offset = places->exported.offset;
    if (offset && offset == proven_offset)
        read_record(&own_space, *(const uintptr_t *)(thread_pointer + (uintptr_t)offset), context);
    else
        read_exported(places, &own_space, thread_pointer, context);
}

void context_read(const struct context_places *places, struct address_space *space,
                  uintptr_t thread_pointer, struct trace_context *context)
{
    int64_t own = places->own;
    if (!own || !read_record(space, thread_pointer + (uintptr_t)own, context))
        read_exported(places, space, thread_pointer, context);
}

/* The kernel shows a thread's pointer only to its tracer, but the head of its robust list to anyone
 * who may read its memory. libc keeps that at a fixed distance. */
uintptr_t context_thread_pointer(const struct context_places *places, int tid)
{
    uintptr_t head = 0;
    size_t size;
    int64_t distance = places->robust_list;
    return distance && sys_call(SYS_get_robust_list, tid, &head, &size) == 0 && head
               ? head - (uintptr_t)distance
               : 0;
}
