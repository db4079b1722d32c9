/* HotSpot's code cache: a few heaps of blobs. What a heap has committed it never releases, so all
 * of a blob that was found stays readable, even if it is freed meanwhile. */
#pragma once

#include "runtimes/hotspot/vm_memory.h"

struct vm_blob {
    uintptr_t address, end;
    uintptr_t code, code_end;
    uintptr_t frame_complete; /* From here on the frame is built; 0 if the blob does not say. */
    size_t frame_size;        /* With the return address; 0 if it has no fixed one. */
    bool is_nmethod;
};

/* False for all addresses until the JVM has generated its first stubs. The calls below are only for
 * after it has once been true. */
SIGNAL_SAFE bool code_cache_contains(uintptr_t address);

SIGNAL_SAFE size_t code_cache_heap_count(void);
SIGNAL_SAFE uintptr_t code_cache_heap(size_t index);

/* False if that block of the heap is free, or holds no whole blob. */
SIGNAL_SAFE bool code_cache_read_block(uintptr_t heap, uintptr_t block, struct vm_blob *blob);

/* Finds the blob whose instructions include this address. */
SIGNAL_SAFE bool code_cache_find(uintptr_t pc, struct vm_blob *blob);

SIGNAL_SAFE struct note_text vm_blob_name(vm_trust trust, const struct vm_blob *blob);

/* Where the outermost Java frame of a call from native code returns to. */
SIGNAL_SAFE uintptr_t code_cache_call_stub_return(void);

SIGNAL_SAFE bool interpreter_contains(uintptr_t pc);

/* The interpreter is made of these: one for each bytecode, kind of method entry, and so on. */
struct codelet {
    uintptr_t start, end;
    struct note_text name;
};

SIGNAL_SAFE bool interpreter_find_codelet(vm_trust trust, uintptr_t pc, struct codelet *codelet);
