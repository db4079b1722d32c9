#include "tools/watch/dump_window.h"

#include "base/clock.h"
#include "base/text.h"

/* The last of a storm are noticed only after their file is written. A crash is always named. */
struct firing *dump_window_join(struct dump_window *window, const struct dump_plan *plan,
                                unsigned slot, const struct firing *firing, uint64_t lead_ns)
{
    const struct last_window *last = &window->last;
    uint64_t now_ns = clock_wall_ns() + lead_ns;
    uint64_t end_ns = MIN(firing->end_ns, now_ns);
    uint64_t start_ns = MIN(firing->start_ns, end_ns);
    if ((last->slots >> slot & 1) && start_ns >= last->begin_ns && end_ns <= last->end_ns &&
        !text_is_word(plan->triggers[slot], "crash"))
        return NULL;
    if (!window->due_ns) {
        uint64_t wait_ns = plan->after_ns - MIN(now_ns - end_ns, plan->after_ns);
        window->due_ns = MAX(clock_monotonic_ns() + wait_ns,
                             last->closed_ns ? last->closed_ns + dump_plan_gap_ns(plan) : 0);
        window->lead_ns = lead_ns;
        window->first_ns = start_ns;
        window->last_ns = window->anchor_ns = end_ns;
    }
    window->first_ns = MIN(window->first_ns, start_ns);
    window->last_ns = MAX(window->last_ns, end_ns);
    struct window_slot *joined = &window->slots[slot];
    if (joined->count++)
        return NULL;
    text_copy(joined->trigger, sizeof joined->trigger, plan->triggers[slot]);
    joined->first = *firing;
    joined->first.start_ns = start_ns;
    joined->first.end_ns = end_ns;
    return &joined->first;
}

void dump_window_close(struct dump_window *window)
{
    struct last_window last = { .closed_ns = clock_monotonic_ns() };
    for (unsigned slot = 0; slot < TRIGGER_SLOTS; slot++)
        last.slots |= (uint32_t)(window->slots[slot].count != 0) << slot;
    *window = (struct dump_window){ .last = last };
}
