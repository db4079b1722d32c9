#include "tools/tree/budget.h"

#include "base/clock.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "repository/allowance.h"

/* As multiples of the CPU time of a look: far from the limit, and near it. */
enum { LONG_REST = 2000, SHORT_REST = 100 };

#define SHORTEST_REST_NS (NS_PER_S / 2)

static uint64_t measure(struct census_process *process)
{
    uint64_t bytes = 0;
    if (!process->visible_pid || !census_open(process))
        return 0;
    for (const struct census_folder *each = process->folders; each; each = each->next) {
        struct listing listing = { .fd = each->fd };
        struct stat status;
        uint64_t number;
        for (const char *name; (name = listing_next(&listing));)
            if (process_dir_parse_chunk_name(name, &number) &&
                fstatat(each->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
                bytes += (uint64_t)status.st_size;
    }
    census_close(process);
    return bytes;
}

/* What all would hold if none held more than `share`. Each may grow to twice its present size. */
static uint64_t total_with(const struct process_tree *tree, uint64_t share)
{
    uint64_t total = MIN(2 * merged_output_bytes(&tree->output), share);
    for (const struct census_process *each = tree->census.first; each; each = each->next)
        total += MIN(2 * each->bytes, share);
    return total;
}

static uint64_t largest_share(const struct process_tree *tree, uint64_t limit)
{
    uint64_t share = 1;
    for (uint64_t step = limit / 2; step > share / 16; step /= 2)
        if (total_with(tree, share + step) <= limit)
            share += step;
    return share;
}

/* A `share` of 0 lifts the allowance. Small changes are not worth a write. */
static void allow(struct census_process *process, uint64_t share)
{
    bool is_close = share >= process->allowed && share <= process->allowed + process->allowed / 8;
    if (is_close || !process->visible_pid || !census_open(process))
        return;
    for (const struct census_folder *each = process->folders; each; each = each->next)
        allowance_write(each->fd, share);
    process->allowed = share;
    census_close(process);
}

void budget_keep(struct budget *budget, struct process_tree *tree)
{
    const struct run *run = tree->run;
    struct census_process *first = tree->census.first;
    bool is_alone = !first || (!first->next && !first->allowed && !tree->output.mark.processes);
    if (!run->max_bytes || is_alone || run_output_has_pid(run->pattern) ||
        clock_monotonic_ns() < budget->next_ns)
        return;
    uint64_t cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    for (struct census_process *each = first; each; each = each->next)
        each->bytes = measure(each);
    bool is_tight = total_with(tree, run->max_bytes) > run->max_bytes;
    uint64_t share = is_tight ? largest_share(tree, run->max_bytes) : 0;
    for (struct census_process *each = first; each; each = each->next)
        allow(each, share);
    tree->output.max_bytes = share ? share : run->max_bytes;
    merged_output_drop_old(&tree->output);
    run->ledger->dropped_old |= tree->output.dropped_old;

    cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    budget->next_ns =
        clock_monotonic_ns() + MAX((is_tight ? SHORT_REST : LONG_REST) * cpu_ns, SHORTEST_REST_NS);
}
