/* --engine: where the CPU samples of a process that is recorded from outside come from. */
#pragma once

#include "base/text.h"

enum engine_choice { ENGINE_AUTO, ENGINE_PERF, ENGINE_PTRACE, ENGINE_CHOICES };

/* `text` may be NULL. ENGINE_CHOICES for an unknown one. */
static inline enum engine_choice engine_choice_of(const char *text)
{
    static const char *const names[] = { "auto", "perf", "ptrace" };
    enum engine_choice choice = ENGINE_AUTO;
    while (text && choice < ENGINE_CHOICES && !text_equal(text, names[choice]))
        choice++;
    return choice;
}
