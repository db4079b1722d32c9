/* Where HotSpot keeps what a walk needs. libjvm describes its own structures for its debugger, in
 * gHotSpotVMStructs and its sister tables; every offset here comes from those. */
#pragma once

#include "base/error.h"

/* A member of a C++ class. `size` is 0 if this JVM has none such. */
struct vm_field {
    uint32_t offset;
    uint32_t size;
};

struct hotspot_layout {
    int version; /* The JDK's release, such as 21. */

    /* The addresses of static members. */
    struct {
        uintptr_t heaps, code_low, code_high, interpreter, call_stub_return;
        uintptr_t threads, first_thread; /* An array, or in JDK 11 a linked list. */
    } statics;
    struct narrow_pointers {
        uintptr_t base, shift;
    } narrow_objects, narrow_classes;

    struct {
        struct vm_field length, data;
    } array;
    struct {
        struct vm_field memory, segment_map, segment_shift, low, high, block_is_used;
        struct vm_field reserved_end;
        uint32_t block_header_size;
    } heap;
    struct {
        struct vm_field name, size, header_size, frame_complete, frame_words;
        struct vm_field code_begin, code_end;                        /* Up to 22. */
        struct vm_field code_offset, data_offset;                    /* From 23. */
        struct vm_field mutable_data, mutable_size, relocation_size; /* From 25. */
        uint32_t common_size;
    } blob;
    struct {
        struct vm_field method, entry_bci, stubs, original_pc, pcs, tier;
        struct vm_field verified_entry, scopes; /* These four are offsets from 23. */
        struct vm_field deopt_handler, deopt_mh_handler;
        struct vm_field metadata;                       /* Up to 24. */
        struct vm_field dependencies;                   /* Up to 22. */
        struct vm_field immutable_data, immutable_size; /* From 23. */
        uint32_t size;
    } nmethod;
    struct {
        struct vm_field pc, scope;
        uint32_t size;
    } pc_desc;
    struct {
        struct vm_field buffer, end, codelet_size, codelet_name;
    } interpreter;
    struct {
        struct vm_field constant, access, interpreter_entry;
        uint32_t size;
    } method;
    struct {
        struct vm_field pool, words, flags, code_size, name, signature;
        uint32_t size;
        int32_t has_lines;
    } const_method;
    struct {
        struct vm_field holder, class_name, symbol_length, symbol_body;
        uint32_t size;
    } pool;
    struct {
        struct vm_field anchor, stack_base, stack_size, os_thread, id, deoptimizing, next;
        struct vm_field object, mounted, entering, waiting;
    } thread;
    struct {
        struct vm_field object, owner;
    } monitor;
    struct vm_field handle; /* Without it, threads and monitors refer to objects directly. */
    struct {
        struct vm_field length, items;
    } threads;
    struct {
        struct vm_field sp, fp, pc, in_call_wrapper;
    } anchor;

    /* In words from the frame pointer. */
    struct frame_slots {
        int32_t sender_sp, last_sp, call_wrapper;
    } frame;
};

/* Written before the state becomes HOTSPOT_WALKABLE. */
extern struct hotspot_layout hotspot;

struct vm_tables;

/* -ENOTSUP, with the cause, for a JVM that we cannot walk. */
SIGNAL_UNSAFE int hotspot_layout_read(struct hotspot_layout *layout, const struct vm_tables *tables,
                                      struct error *error);
