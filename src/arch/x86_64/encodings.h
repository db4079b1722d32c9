/* The bytes of instructions that several readers of code look for. */
#pragma once

#include "base/compiler.h"

#include <string.h>

#define HAS(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_RBP "\x55"

/* Two encodings of one instruction. Compilers write the first, and HotSpot's assembler the second.
 */
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define MOV_RBP_FROM_RSP "\x48\x8b\xec"
