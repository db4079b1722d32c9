/* The two lock-free tables behind modules.h: files, which never change or go, and placements,
 * which say where a file is believed to be loaded. */
#pragma once

#include "arch/cpu.h"
#include "frames/frame.h"
#include "unwind/memory.h"

#include <stdatomic.h>

/* Addresses are as the file counts them. */
struct module_layout {
    uint64_t header, end;
    uint64_t code_start, code_end;
    uint64_t cfi_start, cfi_end, cfi_header;
    uint64_t entry;    /* Of the program and the loader; else 0. */
    uint64_t build_id; /* Where its bytes are. */
    bool has_go_note;
};

/* What was read from a loaded file's headers. */
struct module_headers {
    struct module_layout layout;
    uintptr_t bias;
    uint64_t fingerprint;
    uintptr_t loader_name; /* Where the loader keeps its name; 0 if it stays loaded. */
    uint8_t flags;
    uint8_t build_id_size;
    uint8_t build_id[MAX_BUILD_ID];
};

/* A placement is one word, (id << 48) - load bias, so that adding an absolute address to it gives
 * the raw frame. Zero is a free slot. Slot 0 stays free. */
typedef uint64_t placement;

enum { MAX_PLACEMENTS = 4096 };

/* Released after the file is published and announced; readers acquire. */
extern _Atomic placement modules_placements[MAX_PLACEMENTS] __attribute__((visibility("hidden")));

struct module_site {
    placement placement;
    uint64_t entry; /* As in struct module_layout. */
    uint16_t slot;
    bool is_permanent;
};

/* Addresses from `start` up to `end` that are in no module. */
struct module_gap {
    uintptr_t start, end;
};

SIGNAL_SAFE static inline placement modules_placement_in(unsigned slot)
{
    /* Pairs with the exchange in modules_table.c, which publishes the slot's layout. */
    return atomic_load_explicit(&modules_placements[slot], memory_order_acquire);
}

SIGNAL_SAFE static inline unsigned placement_id(placement place)
{
    /* A bias may be negative, and the stack lies above the highest. */
    return frame_module(place + MIN(CPU_ADDRESS_LIMIT, frame_make(1, 0) - 16 * MIB));
}

SIGNAL_SAFE static inline uintptr_t placement_bias(placement place)
{
    return frame_make(placement_id(place), 0) - place;
}

SIGNAL_SAFE const struct module_layout *modules_layout(placement place);

/* Enters a loaded file, unless a table is full. The path need not outlive the call. */
SIGNAL_SAFE bool modules_add(const struct module_headers *headers, const char *path,
                             bool is_permanent);

/* Finds the placement whose code holds the address, and drops stale ones on the way. A thread
 * that runs in that code may pass memory_peek; any other must pass memory_read. */
SIGNAL_SAFE bool modules_find(memory_reader *peek, uintptr_t address, struct module_site *site);

/* Whether the file is still loaded there. Costs a system call. */
SIGNAL_SAFE bool modules_confirm(memory_reader *peek, placement place);

/* The same for a thread that has a frame there, so that no other can be unloading what lies there
 * now. From glibc 2.35 on, this takes no system call. */
SIGNAL_SAFE bool modules_confirm_running(placement place);
