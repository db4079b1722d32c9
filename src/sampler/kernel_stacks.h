/* The kernel's frames for a host's own samples, with the setting kernelFrames.
 *
 * A sample's signal comes only once the thread is back from the kernel, and one that came sooner
 * could end a call with EINTR. So a perf event samples the thread's time in the kernel silently. A
 * sample that finds the thread just back from there takes the newest of those that came from the
 * very same place. */
#pragma once

#include "arch/registers.h"
#include "frames/frame.h"
#include "sampler/engine.h"

enum { MAX_KERNEL_FRAMES = 40 };

/* It sends no signal. */
extern const struct engine kernel_stacks_engine;

/* With the sampler's lock. */
SIGNAL_SAFE void kernel_stacks_want(bool are_wanted);

SIGNAL_SAFE bool kernel_stacks_need_tending(const struct sampled_thread *sampled);

/* On that thread. Returns how many frames it gives. */
SIGNAL_SAFE uint32_t kernel_stacks_find(struct sampled_thread *sampled,
                                        const struct registers *start,
                                        raw_frame frames[MAX_KERNEL_FRAMES]);
