/* The processor's instructions and numbering that generic code needs. */
#pragma once

#if defined(__x86_64__)
#include "arch/x86_64/cpu.h"
#elif defined(__aarch64__)
#include "arch/aarch64/cpu.h"
#else
#error "flyrec has no code for this processor"
#endif
