#include "signals/stacks.h"

#include "base/slab.h"
#include "base/sys.h"
#include "signals/frame.h"
#include "unwind/memory.h"

#include <errno.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

/* Making the spool takes the most: several paths. */
#define WORK_BYTES (128 * KIB)

/* A handler that was set by a raw system call runs there, and so do Go's, which expect 32 kB. It
 * has no guard page: one by mprotect costs each thread two mappings, and one by madvise looks
 * readable in /proc, which kills a host that scans its memory. */
#define LANDING_BYTES (64 * KIB)

#define AUTODISARM (1U << 31)

static struct slab landing_stacks, work_stacks;

static THREAD_LOCAL struct {
    uint32_t number;
    stack_t landing; /* Zeroed if the thread has none. */
    stack_t hosts;   /* What the kernel would have, while it has the landing stack. */
} self;

/* The last bytes of a work stack, whose first page is its guard. */
struct stack_end {
    _Alignas(SIGNAL_FRAME_ALIGNMENT) bool has_guard;
};

static uint32_t take_stack(struct slab *stacks, size_t bytes)
{
    if (!stacks->item_bytes)
        stacks->item_bytes = bytes;
    return slab_take(stacks);
}

static struct stack_end *end_of(uint32_t number)
{
    char *start = slab_item(&work_stacks, number);
    return (struct stack_end *)(start + work_stacks.item_bytes) - 1;
}

/* ASan's marks stay behind on a stack that it does not know, when a handler jumps out. */
static void unpoison(const void *start, size_t size)
{
#ifdef __SANITIZE_ADDRESS__
    __asan_unpoison_memory_region(start, size);
#else
    (void)start, (void)size;
#endif
}

void signal_stack_run(int number, siginfo_t *info, void *context, signal_work *work)
{
    uint32_t stack = take_stack(&work_stacks, sys_page_bytes() + WORK_BYTES);
    if (!stack)
        return;
    struct stack_end *end = end_of(stack);
    if (!end->has_guard)
        sys_call(SYS_mprotect, slab_item(&work_stacks, stack), sys_page_bytes(), PROT_NONE);
    end->has_guard = true;
    signal_stack_switch(number, info, context, work, end);
    slab_give_back(&work_stacks, stack);
}

static bool is_landing(const stack_t *stack)
{
    return self.number && stack->ss_sp == self.landing.ss_sp;
}

static bool holds(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

void signal_stack_attach(void)
{
    uint32_t number = self.number ? 0 : take_stack(&landing_stacks, LANDING_BYTES);
    if (!number)
        return;
    self.landing =
        (stack_t){ .ss_sp = slab_item(&landing_stacks, number), .ss_size = LANDING_BYTES };
    self.hosts = (stack_t){ .ss_flags = SS_DISABLE };
    self.number = number;
    unpoison(self.landing.ss_sp, self.landing.ss_size);
    sys_call(SYS_sigaltstack, &self.landing, &self.hosts);
}

void signal_stack_detach(void)
{
    stack_t present = { 0 };
    if (!self.number || sys_call(SYS_sigaltstack, NULL, &present) < 0 ||
        (is_landing(&present) && sys_call(SYS_sigaltstack, &self.hosts, NULL) < 0))
        return;
    slab_give_back(&landing_stacks, self.number);
    self.number = 0;
    self.landing = (stack_t){ 0 };
}

static int exchange_blocked(const stack_t *wanted, stack_t *before, bool keeps_aside)
{
    sys_call(SYS_sigaltstack, NULL, before);
    if (is_landing(before)) {
        *before = self.hosts;
        if (!((unsigned)before->ss_flags & AUTODISARM) &&
            holds(before, (uintptr_t)__builtin_frame_address(0)))
            before->ss_flags |= SS_ONSTACK;
    }
    if (!wanted || before->ss_flags & SS_ONSTACK)
        return wanted ? -EPERM : 0;
    /* The kernel judges the stack, and gives it back as it would have kept it. */
    int failure = (int)sys_call(SYS_sigaltstack, wanted, NULL);
    if (!failure && keeps_aside)
        sys_call(SYS_sigaltstack, &self.landing, &self.hosts);
    return failure;
}

int signal_stack_exchange(const stack_t *wanted, stack_t *old, bool keeps_aside)
{
    if (!self.number)
        return (int)sys_call(SYS_sigaltstack, wanted, old);
    /* With a bad address, the kernel changes the stack first and fails afterwards. */
    bool can_report = !old || memory_probe((uintptr_t)old, sizeof *old);
    stack_t before = { 0 };
    uint64_t host_mask = sys_block_signals();
    int failure = exchange_blocked(wanted, &before, keeps_aside);
    sys_restore_signals(host_mask);
    if (!failure && old && can_report)
        *old = before;
    return failure || can_report ? failure : -EFAULT;
}

/* Where the frame is to end, or 0 if it stays. The kernel would kill a host whose alternate stack
 * is too small. */
static uintptr_t choose_top(const void *context, enum handler_place place, size_t size)
{
    uintptr_t free_top = signal_frame_free_top(context);
    if (place == ON_LANDING_STACK || holds(&self.landing, free_top))
        return 0;
    if (place == ON_INTERRUPTED_STACK || !self.hosts.ss_size)
        return place == ON_HOSTS_STACK_OR_LANDING ? 0 : free_top;
    uintptr_t bottom = (uintptr_t)self.hosts.ss_sp;
    uintptr_t top = holds(&self.hosts, free_top) ? free_top : bottom + self.hosts.ss_size;
    return top - bottom > size + SIGNAL_FRAME_ALIGNMENT ? top : 0;
}

/* Volatile, or the loop becomes a call of memcpy, which a sanitizer in the host checks. */
READS_FOREIGN_MEMORY static void copy_words(volatile uintptr_t *to, const uintptr_t *from,
                                            size_t size)
{
    for (size_t i = 0; i < size / sizeof *from; i++)
        to[i] = from[i];
}

bool signal_stack_move_frame(int number, void *context, char *frame, enum handler_place place,
                             ptrdiff_t *distance)
{
    *distance = 0;
    uintptr_t landing_top = (uintptr_t)self.landing.ss_sp + self.landing.ss_size;
    size_t size = landing_top - (uintptr_t)frame;
    uintptr_t top = holds(&self.landing, (uintptr_t)frame) ? choose_top(context, place, size) : 0;
    if (!top)
        return true;
    top &= -(uintptr_t)SIGNAL_FRAME_ALIGNMENT;
    /* The stack may have overflowed. After any other signal, the copy's own fault ends the host. */
    if (number == SIGSEGV && !holds(&self.hosts, top) && !memory_probe(top - size, size))
        return false;
    *distance = (ptrdiff_t)(top - landing_top);
    copy_words((uintptr_t *)(top - size), (const uintptr_t *)frame, size);
    ucontext_t *moved = (ucontext_t *)((uintptr_t)context + (uintptr_t)*distance);
    unpoison((char *)top - size, size);
    signal_frame_moved(moved, *distance);
    moved->uc_stack = self.hosts;
    if ((unsigned)self.hosts.ss_flags & AUTODISARM)
        self.hosts = (stack_t){ .ss_flags = SS_DISABLE };
    return true;
}

/* Not inlined: a handler that switches contexts may return on another thread. */
NOINLINE void signal_stack_leave_frame(void *context)
{
    stack_t *restored = &((ucontext_t *)context)->uc_stack;
    if (!self.number)
        return;
    if (restored->ss_sp != self.hosts.ss_sp || restored->ss_size != self.hosts.ss_size ||
        restored->ss_flags != self.hosts.ss_flags) {
        sys_block_signals();
        self.hosts = restored->ss_flags & SS_DISABLE ? (stack_t){ .ss_flags = restored->ss_flags }
                                                     : *restored;
    }
    *restored = self.landing;
}

/* The barrier keeps the compiler from taking two calls for one. */
NOINLINE const void *signal_stack_thread(void)
{
    __asm__ volatile("" ::: "memory");
    return &self;
}

NOINLINE void signal_stack_stay_with_thread(const void *began_on, void *context)
{
    if (began_on != &self && context)
        sys_call(SYS_sigaltstack, NULL, &((ucontext_t *)context)->uc_stack);
}

bool signal_stack_is_unprotected(const void *context)
{
    const stack_t *stack = context ? &((const ucontext_t *)context)->uc_stack : NULL;
    return stack && stack->ss_size && !is_landing(stack);
}

bool signal_stack_is_on_hosts(void)
{
    return self.number && holds(&self.hosts, (uintptr_t)__builtin_frame_address(0));
}

void signal_stacks_inherit(void)
{
    slab_keep_only(&landing_stacks, self.number);
}
