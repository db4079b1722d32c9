/* The load of the process and of each thread, as a share of what the processors could do. */
#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "proc/affinity.h"
#include "proc/kernel_text.h"
#include "proc/process.h"
#include "proc/threads.h"
#include "subject/system_events.h"

#include "event_types/system.h"

struct thread_reading {
    uint64_t at_ns, used_ns;
    uint64_t user_jiffies, system_jiffies;
};

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after - MIN(before, after);
}

static float share(uint64_t part, uint64_t whole)
{
    return whole ? (float)MIN(part, whole) / (float)whole : 0;
}

static void read_machine(struct process_reading *reading)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STOLEN, COLUMNS };
    char text[256];
    file_read_text(AT_FDCWD, "/proc/stat", text, sizeof text);
    const char *at = kernel_text_after(text, "cpu ");
    for (unsigned column = USER; at && column < COLUMNS; column++) {
        int64_t jiffies = kernel_text_number(&at);
        reading->all_jiffies += (uint64_t)MAX(jiffies, 0);
        if (column != IDLE && column != IO_WAIT && column != STOLEN)
            reading->busy_jiffies += (uint64_t)MAX(jiffies, 0);
    }
}

/* The kernel's coarse counts only divide the exact time between user and system. */
static bool read_process(int pid, struct process_reading *reading)
{
    uint64_t used_ns = clock_cpu_ns(clock_of_process(pid));
    uint64_t coarse_ns = clock_cpu_ns(clock_of_process_by_jiffies(pid, false));
    uint64_t coarse_user_ns = clock_cpu_ns(clock_of_process_by_jiffies(pid, true));
    reading->system_ns = (uint64_t)((double)used_ns * (double)growth(coarse_user_ns, coarse_ns) /
                                    (double)MAX(coarse_ns, 1));
    reading->user_ns = used_ns - reading->system_ns;
    return used_ns;
}

void system_emit_cpu_load(struct subject *subject)
{
    struct process_reading before = subject->loads.process;
    struct process_reading now = { .at_ns = clock_monotonic_ns() };
    if (!read_process(subject->pid, &now))
        return;
    read_machine(&now);
    subject->loads.process = now;
    if (!before.at_ns)
        return;

    uint64_t user_ns = growth(before.user_ns, now.user_ns);
    uint64_t system_ns = growth(before.system_ns, now.system_ns);
    uint64_t capacity_ns = (now.at_ns - before.at_ns) * affinity_online();
    capacity_ns = MAX(capacity_ns, user_ns + system_ns);
    float process = share(user_ns + system_ns, capacity_ns);
    float machine = share(growth(before.busy_jiffies, now.busy_jiffies),
                          growth(before.all_jiffies, now.all_jiffies));
    subject_emit(subject, BUILTIN_CPU_LOAD,
                 &(struct cpu_load){ share(user_ns, capacity_ns), share(system_ns, capacity_ns),
                                     MAX(machine, process) });
}

/* The name lies between the parentheses. Another pid namespace has other ids than /proc. */
static struct thread_label label_in(int pid, int tid, const char *stat)
{
    struct thread_label label = { .tid = (uint32_t)(pid ? thread_own_id(pid, tid) : tid) };
    const char *name = strchr(stat, '(');
    const char *end = strrchr(stat, ')');
    if (name && end > name)
        memcpy(label.name, name + 1, MIN((size_t)(end - name - 1), sizeof label.name - 1));
    return label;
}

/* Moves `reading` on to now, and says if the thread has used enough to be worth an event. The
 * kernel's coarse counts only divide the exact time between user and system. */
static bool measure_thread(int pid, int tid, struct thread_reading *reading, unsigned processors,
                           struct thread_load *load)
{
    uint64_t used_ns = thread_cpu_ns(pid, tid);
    /* If the CPU clock went back, a new thread has reused the id. */
    struct thread_reading before =
        used_ns < reading->used_ns ? (struct thread_reading){ 0 } : *reading;
    reading->at_ns = clock_read_ns(CLOCK_BOOTTIME);
    char stat[STAT_TEXT_SIZE];
    if (used_ns - before.used_ns < NS_PER_MS ||
        !thread_read_file(pid, tid, "stat", stat, sizeof stat))
        return false;
    reading->used_ns = used_ns;
    reading->user_jiffies = process_stat_number(stat, STAT_USER);
    reading->system_jiffies = process_stat_number(stat, STAT_SYSTEM);

    uint64_t born_ns = process_stat_number(stat, STAT_START) * STAT_STEP_NS;
    uint64_t span_ns = growth(MAX(before.at_ns, born_ns), reading->at_ns);
    uint64_t system_jiffies = growth(before.system_jiffies, reading->system_jiffies);
    float in_system =
        share(system_jiffies, system_jiffies + growth(before.user_jiffies, reading->user_jiffies));
    float total = share(used_ns - before.used_ns, span_ns) / (float)processors;
    *load = (struct thread_load){ label_in(pid, tid, stat), total * (1 - in_system),
                                  total * in_system };
    return true;
}

void system_emit_thread_loads(struct subject *subject)
{
    struct thread_readings now = { .processors = processors_look(&subject->processors)->count };
    struct buffer tids = { 0 };
    threads_list(subject->pid, subject->is_flyrecs, &tids);
    for (size_t i = 0; i < BUFFER_COUNT(&tids, int); i++) {
        int tid = BUFFER_ITEMS(&tids, int)[i];
        uint64_t number = map_get(&subject->loads.threads.numbers, (uint64_t)tid);
        struct thread_reading reading = { 0 };
        if (number)
            reading =
                BUFFER_ITEMS(&subject->loads.threads.items, struct thread_reading)[number - 1];
        struct thread_load load;
        /* The larger count, so that the shares cannot add up to more than the whole. */
        if (measure_thread(subject->pid, tid, &reading,
                           MAX(now.processors, subject->loads.threads.processors), &load))
            subject_emit(subject, BUILTIN_THREAD_CPU_LOAD, &load);
        buffer_add(&now.items, &reading, sizeof reading);
        if (!now.items.failed)
            map_put(&now.numbers, (uint64_t)tid, BUFFER_COUNT(&now.items, struct thread_reading));
    }
    buffer_free(&tids);
    buffer_free(&subject->loads.threads.items);
    map_free(&subject->loads.threads.numbers);
    subject->loads.threads = now;
}
