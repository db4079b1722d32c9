/* Runs classic BPF with the call's number and architecture known and all else unknown, so a test
 * of an argument takes both branches. Jumps only go forward: one pass in order sees every path. */
#include "host/seccomp.h"

#include "arch/cpu.h"
#include "base/heap.h"
#include "unwind/memory.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

/* The accumulator as an instruction is reached. */
struct value {
    enum { UNREACHED, KNOWN, UNKNOWN } state;
    uint32_t number;
};

struct walk {
    struct value *at;
    size_t length;
    uint32_t call;
    enum verdict worst;
};

static void reach(struct walk *walk, size_t place, struct value value)
{
    if (place >= walk->length)
        return;
    struct value *there = &walk->at[place];
    if (there->state == UNREACHED)
        *there = value;
    else if (value.state == UNKNOWN || value.number != there->number)
        there->state = UNKNOWN;
}

static enum verdict verdict_of(uint32_t answer)
{
    switch (answer & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
        return VERDICT_ALLOWED;
    case SECCOMP_RET_ERRNO: /* With an errno of 0, the call would seem to have worked. */
        return answer & SECCOMP_RET_DATA ? VERDICT_REFUSED : VERDICT_FATAL;
    default:
        return VERDICT_FATAL;
    }
}

static bool holds(struct sock_filter test, uint32_t number)
{
    switch (BPF_OP(test.code)) {
    case BPF_JEQ:
        return number == test.k;
    case BPF_JGT:
        return number > test.k;
    case BPF_JGE:
        return number >= test.k;
    default:
        return number & test.k;
    }
}

static void jump(struct walk *walk, size_t next, struct sock_filter step, struct value value)
{
    if (BPF_OP(step.code) == BPF_JA) {
        reach(walk, next + step.k, value);
        return;
    }
    bool decided = value.state == KNOWN && BPF_SRC(step.code) == BPF_K;
    if (!decided || holds(step, value.number))
        reach(walk, next + step.jt, value);
    if (!decided || !holds(step, value.number))
        reach(walk, next + step.jf, value);
}

static struct value compute(const struct walk *walk, struct sock_filter step, struct value value)
{
    bool loads = step.code == (BPF_LD | BPF_W | BPF_ABS);
    if (loads && step.k == offsetof(struct seccomp_data, nr))
        return (struct value){ KNOWN, walk->call };
    if (loads && step.k == offsetof(struct seccomp_data, arch))
        return (struct value){ KNOWN, CPU_AUDIT_ARCHITECTURE };
    if (step.code == (BPF_ALU | BPF_AND | BPF_K))
        return (struct value){ value.state, value.number & step.k };
    return (struct value){ UNKNOWN, 0 };
}

enum verdict seccomp_verdict(const struct sock_filter *code, size_t length, uint32_t call)
{
    struct walk walk = { heap_alloc(length * sizeof *walk.at), length, call, VERDICT_ALLOWED };
    if (!walk.at)
        return VERDICT_FATAL;
    reach(&walk, 0, (struct value){ KNOWN, 0 });
    for (size_t place = 0; place < length; place++) {
        struct sock_filter step = code[place];
        if (walk.at[place].state == UNREACHED)
            continue;
        if (BPF_CLASS(step.code) == BPF_JMP)
            jump(&walk, place + 1, step, walk.at[place]);
        else if (BPF_CLASS(step.code) != BPF_RET)
            reach(&walk, place + 1, compute(&walk, step, walk.at[place]));
        else if (BPF_RVAL(step.code) == BPF_K)
            walk.worst = MAX(walk.worst, verdict_of(step.k));
        else
            walk.worst = VERDICT_FATAL;
    }
    heap_free(walk.at);
    return walk.worst;
}

static bool passes(const struct sock_fprog *program, const int *calls, enum verdict bearable)
{
    while (*calls >= 0 &&
           seccomp_verdict(program->filter, program->len, (uint32_t)*calls) <= bearable)
        calls++;
    return *calls < 0;
}

enum seccomp_harm seccomp_judge(const struct sock_fprog *program)
{
    if (!program || !memory_probe((uintptr_t)program, sizeof *program) || !program->len ||
        program->len > BPF_MAXINSNS || !program->filter ||
        !memory_probe((uintptr_t)program->filter, program->len * sizeof *program->filter))
        return HARMS_NOTHING;
    if (!passes(program, seccomp_vital_calls, VERDICT_ALLOWED) ||
        !passes(program, seccomp_host_thread_calls, VERDICT_REFUSED))
        return HARMS_HOST_THREADS;
    return passes(program, seccomp_own_thread_calls, VERDICT_REFUSED) ? HARMS_NOTHING
                                                                      : HARMS_OWN_THREADS;
}
