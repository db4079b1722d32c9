/* Which stack memory a walk may read. The thread's own stack stays mapped, so it is probed once.
 * Any other, a fiber's or a signal stack, may be gone by the next walk, and is probed in each. */
#include "unwind/walker.h"

#include "base/sys.h"
#include "unwind/modules_loader.h"

/* A stack pointer further below the known part is not worth probing up from. */
#define MAX_EXTENSION (16 * MIB)

/* glibc puts a thread's control block at the top of its stack, except for the main thread. */
static uintptr_t find_own_top(void)
{
    uintptr_t self = cpu_thread_pointer();
    uintptr_t main_thread = modules_process.main_thread_pointer;
    bool is_main = main_thread ? self == main_thread : sys_tid() == sys_pid();
    return is_main ? modules_process.main_stack_top : self;
}

/* Probes upwards, because touching memory below the main stack would make it grow. A guard page
 * on the way shows that sp is on another stack. */
static bool extend_own_stack(struct walk_thread *thread, uintptr_t sp)
{
    uintptr_t known = thread->low ? thread->low : thread->top;
    if (sp < thread->limit || known - sp > MAX_EXTENSION)
        return false;
    for (uintptr_t page = sp & -MIN_PAGE_BYTES; page < known; page += MIN_PAGE_BYTES) {
        if (!memory_probe(page, 1)) {
            thread->limit = page + MIN_PAGE_BYTES;
            return false;
        }
    }
    thread->low = sp & -MIN_PAGE_BYTES;
    return true;
}

bool walker_enter_own_stack(struct walker *walker)
{
    struct walk_thread *thread = walker->thread;
    if (unlikely(!thread->top))
        thread->top = find_own_top();
    uintptr_t low = thread->low;
    if (walker->sp >= thread->top ||
        ((!low || walker->sp < low) && !extend_own_stack(thread, walker->sp)))
        return false;
    walker->readable_start = walker->sp & -MIN_PAGE_BYTES;
    walker->readable_end = thread->top;
    return true;
}

static bool is_known_readable(const struct walker *walker, uintptr_t address)
{
    return address >= walker->readable_start && address < walker->readable_end &&
           walker->readable_end - address >= sizeof(uintptr_t);
}

static void note_in_memo(struct walker *walker, uintptr_t address, uintptr_t value)
{
    struct walk_memo *memo = walker->memo;
    if (!memo || memo->count == MEMO_SLOTS || address - memo->sp > UINT32_MAX) {
        walker->memo = NULL;
        return;
    }
    memo->offsets[memo->count] = (uint32_t)(address - memo->sp);
    memo->values[memo->count++] = value;
}

static bool read_sleeper(struct walker *walker, uintptr_t address, uintptr_t *value)
{
    struct stack_window *window = walker->space->window;
    uintptr_t offset = window ? address - window->start : 0;
    if (window && offset < MAX_EXTENSION)
        window->reach = MAX(window->reach, address + sizeof *value);
    if (window && offset < window->size && window->size - offset >= sizeof *value) {
        if (window->read_count < MAX_WINDOW_READS)
            window->reads[window->read_count] = (uint32_t)offset;
        window->read_count++;
        memcpy(value, window->bytes + offset, sizeof *value);
        return true;
    }
    if (window)
        window->was_left = true;
    if (walker_read_bytes(walker, value, address, sizeof *value))
        return true;
    walker->end = WALK_OFF_STACK;
    return false;
}

bool walker_read(struct walker *walker, uintptr_t address, uintptr_t *value)
{
    if (!is_known_readable(walker, address)) {
        walker->memo = NULL;
        if (!walker->thread)
            return read_sleeper(walker, address, value);
        if (!walker_enter_own_stack(walker) || !is_known_readable(walker, address)) {
            if (!memory_probe(address, sizeof *value)) {
                walker->end = WALK_OFF_STACK;
                return false;
            }
            walker->readable_start = address & -MIN_PAGE_BYTES;
            walker->readable_end = ALIGN_UP(address + sizeof *value, MIN_PAGE_BYTES);
        }
    }
    *value = memory_word(address);
    note_in_memo(walker, address, *value);
    return true;
}
