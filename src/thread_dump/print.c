#include "thread_dump/print.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/map.h"
#include "base/text.h"
#include "base/time/calendar.h"
#include "base/time/zone.h"
#include "proc/threads.h"
#include "spool/layout.h"
#include "thread_dump/blocked_call.h"
#include "thread_dump/deadlock.h"

#include <errno.h>
#include <inttypes.h>

struct printer {
    struct call *call;
    struct thread_source *source;
    int pid;
    bool locks, extended;
    struct namer *namer;
    struct named_frame *frames; /* MAX_STACK_DEPTH of them. */
    struct buffer lock_waits;   /* struct lock_wait, whose context is the mutex's address. */
    struct map outer_ids;       /* By the id that the process knows. */
};

struct state_words {
    const char *brief, *full;
};

static const struct state_words java_states[] = {
    [JAVA_BLOCKED] = { "waiting for monitor entry", "BLOCKED (on object monitor)" },
    [JAVA_SLEEPING] = { "waiting on condition", "TIMED_WAITING (sleeping)" },
    [JAVA_WAITING] = { "in Object.wait()", "WAITING (on object monitor)" },
    [JAVA_TIMED_WAITING] = { "in Object.wait()", "TIMED_WAITING (on object monitor)" },
    [JAVA_TIMED_PARKING] = { "waiting on condition", "TIMED_WAITING (parking)" },
};

/* `letter` is the kernel's, read a moment after the stack. */
static struct state_words describe_state(int pid, const struct thread_stack *stack, char letter)
{
    if (letter == 'Z' || letter == 'X')
        return (struct state_words){ "terminated", "TERMINATED" };
    if (stack->finding == THREAD_RUNNING || (stack->finding == THREAD_SILENT && letter == 'R'))
        return (struct state_words){ "runnable", "RUNNABLE" };
    if (letter == 'T' || letter == 't')
        return (struct state_words){ "stopped", "WAITING (stopped)" };
    FOR_EACH_RUNTIME (runtime, own_runtimes, thread_state) {
        enum java_state state = pid ? JAVA_NO_WAIT : runtime->thread_state(stack->tid);
        if (state)
            return java_states[state];
    }
    if (stack->system_call == SYS_nanosleep || stack->system_call == SYS_clock_nanosleep)
        return (struct state_words){ "waiting on condition", "TIMED_WAITING (sleeping)" };
    if (stack->mutex_owner)
        return (struct state_words){ "waiting for monitor entry", "BLOCKED (on a mutex)" };
    if (stack->system_call == SYS_futex)
        return (struct state_words){ "waiting on condition", "WAITING (parking)" };
    return (struct state_words){ "waiting on condition", "WAITING (in the kernel)" };
}

/* A quote in the name must not seem to end it. */
static void add_quoted_name(struct buffer *out, int pid, int tid)
{
    struct java_label java = { 0 };
    char *name = java.name;
    bool is_named = false;
    FOR_EACH_RUNTIME (runtime, own_runtimes, name_thread)
        is_named = is_named || (!pid && runtime->name_thread(tid, &java));
    if (!is_named)
        thread_read_name(pid, tid, name, sizeof java.name);
    buffer_add_byte(out, '"');
    for (const char *at = name; *at;) {
        size_t length = strcspn(at, "\"");
        text_add_printable(out, at, length);
        at += length;
        if (*at) {
            buffer_add_text(out, "\\x22");
            at++;
        }
    }
    buffer_add_byte(out, '"');
}

static void print_heading(const struct printer *printer, const struct thread_stack *stack,
                          const char *stat, struct state_words state)
{
    /* Both in hundredths: of a millisecond, and of a second. */
    uint64_t cpu = thread_cpu_ns(printer->pid, stack->tid) / (NS_PER_MS / 100);
    uint64_t age =
        clock_read_ns(CLOCK_BOOTTIME) / STAT_STEP_NS - process_stat_number(stat, STAT_START);
    struct buffer *out = &printer->call->reply;
    int tid = thread_inner_id(printer->pid, stack->tid);
    add_quoted_name(out, printer->pid, stack->tid);
    buffer_printf(out, " #%d [%d] cpu=%" PRIu64 ".%02ums elapsed=%" PRIu64 ".%02us", tid, tid,
                  cpu / 100, (unsigned)(cpu % 100), age / 100, (unsigned)(age % 100));
    if (printer->extended && stack->system_call >= 0)
        buffer_printf(out, " syscall=%ld", stack->system_call);
    buffer_printf(out, " tid=0x%016x nid=%d %s  [0x%016" PRIxPTR "]\n", (unsigned)tid, tid,
                  state.brief, stack->sp & -sys_page_bytes());
    call_line(printer->call, "   java.lang.Thread.State: %s", state.full);
}

static const struct module_info *module_of(const struct printer *printer, raw_frame frame)
{
    return printer->source->module(printer->source, frame_module(frame));
}

static size_t keep_host_frames(const struct printer *printer, const struct thread_stack *stack)
{
    for (uint32_t i = 0; i < stack->walk.count; i++) {
        const struct module_info *module = module_of(printer, stack->frames[i]);
        printer->frames[i] = (struct named_frame){
            .class_name = "",
            .method = "",
            .owner = trim_owner_of(module, stack->frames[i]),
            .interrupted = stack->frames[i] & FRAME_INTERRUPTED,
            .index = i,
        };
    }
    bool truncated = false;
    return trim_stack(printer->frames, stack->walk.count,
                      &(struct trim_rule){ .depth = MAX_STACK_DEPTH }, &truncated);
}

static bool print_noted_frame(struct call *call, const struct frame_notes *notes, raw_frame wanted)
{
    const uint8_t *at = notes->start;
    struct frame_description found;
    for (raw_frame frame; frame_notes_next(&at, notes->next, &frame, &found);) {
        if (frame != (wanted & ~FRAME_INTERRUPTED))
            continue;
        buffer_add_text(&call->reply, "\tat ");
        text_add_printable(&call->reply, found.texts[NOTE_METHOD].bytes,
                           found.texts[NOTE_METHOD].size);
        buffer_add_byte(&call->reply, '(');
        text_add_printable(&call->reply, found.texts[NOTE_CLASS].bytes,
                           found.texts[NOTE_CLASS].size);
        if (found.line > 0)
            buffer_printf(&call->reply, ":%" PRId32, found.line);
        buffer_add_text(&call->reply, ")\n");
        return true;
    }
    return false;
}

static void print_name(struct call *call, const struct frame_name *name, uint64_t address)
{
    for (size_t i = 0; i < name->source_count; i++) {
        const struct source_name *source = &name->sources[i];
        buffer_add_byte(&call->reply, '\t');
        call_line(call, "at %s(%s:%" PRId32 ")", source->function, text_base_name(source->file),
                  source->line);
    }
    if (name->source_count)
        return;
    buffer_add_byte(&call->reply, '\t');
    call_line(call, "at %s(%s+0x%" PRIx64 ")", name->method, name->class_name, address);
}

static void print_frames(const struct printer *printer, const struct thread_stack *stack)
{
    struct call *call = printer->call;
    size_t count = keep_host_frames(printer, stack);
    for (size_t i = 0; i < count; i++) {
        raw_frame frame = stack->frames[printer->frames[i].index];
        if (frame_module(frame) == NOTED_MODULE && print_noted_frame(call, &stack->notes, frame))
            continue;
        struct frame_name name;
        namer_name(printer->namer, module_of(printer, frame), frame_address(frame), &name);
        print_name(call, &name, frame_address(frame));
        if (i == 0 && stack->mutex_owner)
            buffer_printf(&call->reply,
                          "\t- waiting to lock <0x%016" PRIxPTR
                          "> (a pthread_mutex_t), held by #%d\n",
                          stack->first_argument, stack->mutex_owner);
        else if (i == 0 && printer->locks && stack->system_call == SYS_futex)
            buffer_printf(&call->reply, "\t- parking to wait for  <0x%016" PRIxPTR "> (a futex)\n",
                          stack->first_argument);
    }
    if (stack->finding == THREAD_SILENT)
        call_line(call, "\t(no stack: %s)",
                  stack->excuse ? stack->excuse : "the thread did not answer in time");
    else if (stack->walk.end != WALK_ROOT)
        buffer_add_text(&call->reply, "\t... (the stack is cut here)\n");
}

static void print_thread(const struct thread_stack *stack, void *context)
{
    struct printer *printer = context;
    char stat[STAT_TEXT_SIZE];
    thread_read_file(printer->pid, stack->tid, "stat", stat, sizeof stat);
    const char *letter = process_stat_field(stat, STAT_STATE);
    if (!letter)
        return;
    int tid = thread_inner_id(printer->pid, stack->tid);
    map_put(&printer->outer_ids, (uint64_t)tid, (uint64_t)stack->tid);
    struct lock_wait wait = { tid, stack->mutex_owner, .context = (void *)stack->first_argument };
    if (stack->mutex_owner && !stack->has_timeout)
        buffer_add(&printer->lock_waits, &wait, sizeof wait);
    print_heading(printer, stack, stat, describe_state(printer->pid, stack, *letter));
    if (*letter != 'Z' && *letter != 'X')
        print_frames(printer, stack);
    call_blank_line(printer->call);
}

static int outer_id(const struct printer *printer, int tid)
{
    return (int)map_get(&printer->outer_ids, (uint64_t)tid);
}

/* The threads were looked at one after the other, so a cycle counts only if it is there still. */
static void drop_ended_waits(struct printer *printer)
{
    struct lock_wait *waits = BUFFER_ITEMS(&printer->lock_waits, struct lock_wait);
    for (size_t i = 0; i < BUFFER_COUNT(&printer->lock_waits, struct lock_wait); i++) {
        char text[BLOCKED_CALL_TEXT_SIZE];
        struct blocked_call call;
        if (thread_read_file(printer->pid, outer_id(printer, waits[i].tid), "syscall", text,
                             sizeof text) &&
            (!blocked_call_parse(text, &call) || call.arguments[0] != (uintptr_t)waits[i].context))
            waits[i].owner = 0;
    }
}

static void print_deadlocks(struct printer *printer)
{
    struct buffer *out = &printer->call->reply;
    struct lock_wait *waits = BUFFER_ITEMS(&printer->lock_waits, struct lock_wait);
    size_t count = BUFFER_COUNT(&printer->lock_waits, struct lock_wait);
    unsigned found = 0;
    drop_ended_waits(printer);
    deadlocks_find(waits, count);
    for (struct lock_wait *first = waits; first < waits + count; first++) {
        if (!first->is_in_cycle)
            continue;
        found++;
        buffer_add_text(out, "Found one native deadlock:\n==========================\n");
        for (struct lock_wait *at = first; at->is_in_cycle;
             at = lock_wait_of(waits, count, at->owner)) {
            at->is_in_cycle = false;
            add_quoted_name(out, printer->pid, outer_id(printer, at->tid));
            buffer_printf(out,
                          " #%d:\n  waiting to lock pthread_mutex_t 0x%016" PRIxPTR
                          ",\n  which is held by ",
                          at->tid, (uintptr_t)at->context);
            add_quoted_name(out, printer->pid, outer_id(printer, at->owner));
            buffer_printf(out, " #%d\n\n", at->owner);
        }
    }
    if (found)
        call_line(printer->call, "Found %u deadlock%s.", found, found == 1 ? "" : "s");
}

static int print_threads(struct printer *printer)
{
    int64_t seconds = (int64_t)(clock_wall_ns() / NS_PER_S);
    struct calendar_time now = calendar_from_seconds(seconds + zone_offset(seconds));
    call_line(printer->call, "%04d-%02d-%02d %02d:%02d:%02d", now.year, now.month, now.day,
              now.hour, now.minute, now.second);
    call_line(printer->call, "Full thread dump flyrec (" FLYREC_VERSION " native):");
    call_blank_line(printer->call);
    int failure = printer->source->visit(printer->source, print_thread, printer);
    if (printer->lock_waits.size)
        print_deadlocks(printer);
    buffer_free(&printer->lock_waits);
    map_free(&printer->outer_ids);
    return failure;
}

int thread_dump_print(struct call *call, struct thread_source *source)
{
    struct printer printer = { call, source, .pid = source->modules->pid };
    int failure = call_flag(call, "-l", &printer.locks);
    if (failure || (failure = call_flag(call, "-e", &printer.extended)))
        return failure;
    printer.namer = namer_new(source->modules);
    if (printer.namer)
        namer_share(printer.namer, source->cache);
    printer.frames = heap_alloc(MAX_STACK_DEPTH * sizeof *printer.frames);
    failure = printer.namer && printer.frames ? print_threads(&printer) : -ENOMEM;
    heap_free(printer.frames);
    if (printer.namer)
        namer_free(printer.namer);
    return failure ? call_fail(call, -failure, "Could not list the threads: %s.",
                               error_describe(-failure))
                   : 0;
}
