#include "thread_dump/thread_stack.h"

#include "base/clock.h"
#include "base/text.h"
#include "proc/threads.h"
#include "thread_dump/blocked_call.h"

bool thread_stack_walk_blocked(struct thread_stack *out, struct stack_room *room, int pid,
                               struct address_space *space)
{
    struct thread_stack stack = *out;
    uint64_t used_ns = thread_cpu_ns(pid, stack.tid);
    char line[BLOCKED_CALL_TEXT_SIZE];
    struct blocked_call call;
    if (!thread_read_file(pid, stack.tid, "syscall", line, sizeof line) ||
        !blocked_call_parse(line, &call))
        return false;
    stack.system_call = call.number;
    stack.first_argument = call.arguments[0];
    stack.sp = call.sp;
    stack.mutex_owner = blocked_call_mutex_owner(&call, space);
    stack.has_timeout = blocked_call_has_timeout(&call);
    stack.notes = frame_notes_in(room->note_bytes, sizeof room->note_bytes);
    stack.walk = blocked_call_walk(&call, stack.tid, space, NULL, room->frames, MAX_STACK_DEPTH,
                                   &stack.notes);
    stack.frames = room->frames;
    stack.finding = THREAD_BLOCKED;

    /* Check that it did not move during the walk. Its CPU clock reveals a thread that woke and then
     * went back to sleep in the same place. */
    char again[sizeof line];
    if (!thread_read_file(pid, stack.tid, "syscall", again, sizeof again) ||
        !text_equal(line, again) || thread_cpu_ns(pid, stack.tid) != used_ns)
        return false;
    *out = stack;
    return true;
}
