/* Where the CPU time of a recording went, by function. */
#pragma once

#include "base/dict.h"
#include "tools/analysis/input/input.h"

/* The names are the recording's own bytes: show them through text_add_printable. */
struct cpu_function {
    const char *name;       /* pkg.Class.method for Java, otherwise the method alone. */
    const char *class_name; /* For native code, the module. */
    uint64_t self_ns;
    uint64_t total_ns; /* With its callees; a recursive function counts once in a sample. */
};

/* cpu_samples.h says which events are the samples. Sums saturate. */
struct cpu_profile {
    uint64_t samples;
    uint64_t sampled_ns;
    uint64_t truncated_ns; /* The part of sampled_ns whose stacks do not reach the root. */
    uint64_t stackless_ns; /* The part that has no frames, and so is in no function. */
    uint64_t compiled_ns;  /* The part that has a compiled Java method on top. */
    uint64_t frozen_ns;    /* The part that lacks a virtual thread's outer frames. */
    uint64_t lost_samples; /* jdk.CPUTimeSamplesLost. */
    uint64_t lost_bytes;   /* jdk.DataLoss. */
    uint64_t used_ns;      /* flyrec.CPUTimeUsage. */

    struct cpu_function *functions; /* By self time, then total time, the highest first. */
    size_t function_count;

    struct dict names; /* Owns the functions' names. */
};

/* Passes over damage, and fails if no chunk can be read; there is then nothing to free. */
int cpu_profile_read(struct cpu_profile *profile, struct input *input, struct error *error);
void cpu_profile_free(struct cpu_profile *profile);
