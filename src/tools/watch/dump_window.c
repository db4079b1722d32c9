#include "tools/watch/dump_window.h"

#include "base/clock.h"
#include "base/text.h"

/* A crash is always named, also where the last file has its time already. */
struct firing *dump_window_join(struct dump_window *window, const struct dump_plan *plan,
                                unsigned slot, const struct firing *firing)
{
    uint64_t now_ns = clock_wall_ns();
    uint64_t end_ns = MIN(firing->end_ns, now_ns);
    uint64_t start_ns = MIN(firing->start_ns, end_ns);
    if (end_ns <= window->covered_ns && window->covered_ns <= now_ns &&
        !text_is_word(plan->triggers[slot], "crash"))
        return NULL;
    if (!window->due_ns) {
        uint64_t wait_ns = plan->after_ns - MIN(now_ns - end_ns, plan->after_ns);
        window->due_ns = MAX(clock_monotonic_ns() + wait_ns,
                             window->closed_ns ? window->closed_ns + dump_plan_gap_ns(plan) : 0);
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

void dump_window_close(struct dump_window *window, uint64_t covered_ns)
{
    *window = (struct dump_window){ .closed_ns = clock_monotonic_ns(), .covered_ns = covered_ns };
}
