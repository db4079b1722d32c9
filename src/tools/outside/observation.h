/* What an engine has seen of a process from outside. Ids are as the collector's /proc has them. */
#pragma once

#include "proc/mapped_file.h"
#include "tools/remote/perf_sample.h"

enum observation_kind {
    SAW_SAMPLE,
    SAW_MAPPING, /* Of code. */
    SAW_NAME,
    SAW_EXEC,
    SAW_BIRTH, /* Of a thread, which may be the first of a process. */
    SAW_DEATH,
    SAW_CPU_TIME, /* What a thread that has ended used on one processor. */
    SAW_LOSS,
};

/* Its pointers are valid until the next one is asked for. */
struct observation {
    enum observation_kind kind;
    int pid, tid;
    uint64_t time_ns;
    uint64_t amount; /* Nanoseconds of a sample or of CPU time; or lost records. */
    union {
        struct perf_sample sample;
        struct mapped_file mapping;
        const char *name; /* Also of an exec. */
        struct {
            int pid, tid;
        } parent;
    };
};
