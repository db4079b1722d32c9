#include "tools/watch/usage_gauge.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "proc/process.h"

/* A shorter time would make a burst look like a load. */
#define SHORTEST_LOAD_NS (900 * NS_PER_MS)

void gauge_read(struct usage_gauge *gauge, int pid)
{
    char path[PROC_PATH_SIZE], text[128] = "";
    const char *at = text;
    uint64_t pages = 0;
    file_read_text(AT_FDCWD, process_path(path, sizeof path, pid, "statm"), text, sizeof text);
    at += strcspn(at, " ");
    at = text_skip_blanks(at);
    text_read_number(&at, &pages);
    gauge->resident_bytes = pages * sys_page_bytes();

    uint64_t now_ns = clock_monotonic_ns();
    if (gauge->at_ns && now_ns - gauge->at_ns < SHORTEST_LOAD_NS)
        return;
    uint64_t cpu_ns = clock_cpu_ns(clock_of_process(pid));
    gauge->span_ns = gauge->at_ns ? now_ns - gauge->at_ns : 0;
    gauge->percent =
        gauge->span_ns
            ? (100 * (cpu_ns - MIN(gauge->cpu_ns, cpu_ns)) + gauge->span_ns / 2) / gauge->span_ns
            : 0;
    gauge->at_ns = now_ns;
    gauge->cpu_ns = cpu_ns;
}
