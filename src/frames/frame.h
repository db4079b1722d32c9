/* A frame as capture records it, and what is known of the module that it lies in. Both are stored
 * in the spool, so a change here is a change of the spool's format. */
#pragma once

#include "base/compiler.h"

/* Bits 63-48: the module's id, or 0 for code outside any module.
 * Bit 47:     a signal interrupted this frame, so the address is that of its next instruction.
 *             In any other frame it is the return address less one, which lies in the call.
 *             No call comes before AArch64's signal trampoline, so that has its first address.
 * Bits 46-0:  the address as the module's ELF file counts them, or the absolute address.
 *
 * An absolute address may have 52 bits. If its top five are not zero, they are added to
 * MAX_MODULE_ID and take the place of the id. */
typedef uint64_t raw_frame;

#define FRAME_INTERRUPTED (UINT64_C(1) << FRAME_ADDRESS_BITS)
#define FRAME_MODULE_SHIFT 48
#define FRAME_ADDRESS_BITS 47

enum { MAX_RAW_FRAMES = 4096, MAX_MODULE_ID = 0xffdf, MAX_BUILD_ID = 32 };

/* The module of a frame that has a note, as in frames/frame_note.h. Its address is a hash of that.
 */
enum { NOTED_MODULE = 0xffff };

/* That of the kernel's frames, which no log describes. Their address is the low bits of theirs, or
 * 0 for time somewhere in the kernel. */
enum { KERNEL_MODULE = MAX_MODULE_ID - 1 };

SIGNAL_SAFE static inline raw_frame frame_make(unsigned module_id, uint64_t address)
{
    unsigned top = module_id ? 0 : address >> FRAME_ADDRESS_BITS & 31;
    return (uint64_t)(top ? MAX_MODULE_ID + top : module_id) << FRAME_MODULE_SHIFT |
           (address & (FRAME_INTERRUPTED - 1));
}

SIGNAL_SAFE static inline raw_frame frame_of_kernel(uint64_t address)
{
    return frame_make(KERNEL_MODULE, address);
}

/* Bits 51-47 of an absolute address. */
SIGNAL_SAFE static inline uint64_t frame_address_top(raw_frame frame)
{
    uint64_t top = (frame >> FRAME_MODULE_SHIFT) - MAX_MODULE_ID;
    return top & -(uint64_t)(top < 32);
}

SIGNAL_SAFE static inline unsigned frame_module(raw_frame frame)
{
    return (unsigned)(frame >> FRAME_MODULE_SHIFT) & -(unsigned)!frame_address_top(frame);
}

SIGNAL_SAFE static inline uint64_t frame_address(raw_frame frame)
{
    return frame_address_top(frame) << FRAME_ADDRESS_BITS | (frame & (FRAME_INTERRUPTED - 1));
}

/* The method of a frame that stands for a virtual thread's callers, where those are not known. */
#define FROZEN_FRAMES "frozen frames"

#define KERNEL_CLASS "[kernel]"
#define SYSTEM_TIME "[system time]"

enum module_flag {
    MODULE_PROGRAM = 1,
    MODULE_VDSO = 2,
    MODULE_RECORDER = 4,         /* libflyrec itself. */
    MODULE_INTERPOSER = 8,       /* flyrec's preloaded library. */
    MODULE_EMBEDS_RECORDER = 16, /* Linked with libflyrec.a. Its info ends in a recorder_code. */
};

/* Where the code of libflyrec.a lies in a module, as its ELF file counts addresses. */
struct recorder_code {
    uint64_t start, end;
};

/* One ELF file. Its id stands for the file wherever and however often that is loaded, and is
 * never given to another. Plain bytes without pointers. */
struct module_info {
    uint32_t size; /* With the path and all that follows it; a multiple of 8. */
    uint16_t id;
    uint8_t flags;
    uint8_t build_id_size;
    uint8_t build_id[MAX_BUILD_ID];
    uint64_t fingerprint; /* See elf/fingerprint.h: tells files apart that have no build id. */
    uint64_t load_bias;   /* Where it was first seen. */
    char path[];          /* Absolute, if it is a file. */
};
