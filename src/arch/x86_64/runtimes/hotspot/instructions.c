#include "runtimes/hotspot/instructions.h"
#include "arch/x86_64/encodings.h"

enum { WORD = sizeof(uintptr_t), MAX_EDGE_INSTRUCTIONS = 12 };

enum { RETURN_ADDRESS_REGISTER = 0, METHOD_REGISTER = 3, SENDER_SP_REGISTER = 13 };

const struct interpreter_habits interpreter_habits = {
    RETURN_ADDRESS_REGISTER, METHOD_REGISTER,   SENDER_SP_REGISTER,
    .method_slot = -1,       .locals_slot = -5, .bytecode_slot = -6,
};

const struct frame_slots usual_frame_slots = { .sender_sp = -1, .last_sp = -2, .call_wrapper = -6 };

int interpreter_sender_sp_register(void)
{
    return SENDER_SP_REGISTER;
}

/* An instruction, as its first bytes and its whole size. */
struct pattern {
    const char *bytes;
    uint8_t known, size;
};

#define PATTERN(bytes, operand_size)                                 \
    {                                                                \
        bytes, sizeof(bytes) - 1, sizeof(bytes) - 1 + (operand_size) \
    }
#define IS_AT(range, address, bytes) has_bytes(range, address, bytes, sizeof(bytes) - 1)

#define POP_RBP "\x5d"
#define LEAVE "\xc9"
#define RET "\xc3"
#define SUB_BYTE_FROM_RSP "\x48\x83\xec"
#define SUB_INT_FROM_RSP "\x48\x81\xec"
#define ADD_BYTE_TO_RSP "\x48\x83\xc4"
#define ADD_INT_TO_RSP "\x48\x81\xc4"
#define PUSH_RAX_AND_ENTER "\x50" PUSH_RBP MOV_RBP_FROM_RSP
#define POP_RAX_AND_FIND_LOCALS "\x58\x4c\x8d\x74"
#define POLL_FOR_RETURN "\x49\x3b"

struct code_range {
    uintptr_t start, end;
};

static bool has_bytes(struct code_range range, uintptr_t address, const char *bytes, size_t size)
{
    if (address < range.start || address + size > range.end)
        return false;
    for (size_t i = 0; i < size; i++)
        if (((const volatile char *)address)[i] != bytes[i])
            return false;
    return true;
}

static intptr_t operand(uintptr_t address, uint32_t size)
{
    return vm_get_signed(address, (struct vm_field){ 0, size });
}

static struct code_range code_of(const struct vm_blob *blob)
{
    return (struct code_range){ blob->code, blob->code_end };
}

/* 0 if it is none of them. */
static size_t size_if_among(struct code_range code, uintptr_t at, const struct pattern *patterns,
                            size_t count)
{
    for (const struct pattern *one = patterns; one < patterns + count; one++)
        if (has_bytes(code, at, one->bytes, one->known) && at + one->size <= code.end)
            return one->size;
    return 0;
}

static size_t size_if_idle_in_prologue(struct code_range code, uintptr_t at)
{
    static const struct pattern idle[] = {
        PATTERN("\x89\x84\x24", 4),         /* mov [rsp - n], eax: tests the stack's room. */
        PATTERN(MOV_RBP_FROM_RSP, 0),       /* With -XX:+PreserveFramePointer. */
        PATTERN(MOV_RSP_TO_RBP, 0),         /* The same. */
        PATTERN("\x0f\x1f\x44\x00\x00", 0), /* A nop that leaves room for a jump. */
        PATTERN("\x90", 0),
    };
    return size_if_among(code, at, idle, COUNT_OF(idle));
}

static size_t size_if_saving_fp(struct code_range code, uintptr_t at)
{
    static const struct pattern stores[] = { PATTERN("\x48\x89\x6c\x24", 1),
                                             PATTERN("\x48\x89\xac\x24", 4),
                                             PATTERN("\x48\x89\x2c\x24", 0) };
    return size_if_among(code, at, stores, COUNT_OF(stores));
}

bool edge_in_prologue(const struct vm_blob *blob, uintptr_t entry, uintptr_t pc,
                      struct frame_edge *edge)
{
    static const struct pattern subtractions[] = { PATTERN(SUB_BYTE_FROM_RSP, 1),
                                                   PATTERN(SUB_INT_FROM_RSP, 4) };
    struct code_range code = code_of(blob);
    *edge = (struct frame_edge){ 0 };
    for (size_t size; entry < pc; entry += size) {
        if (IS_AT(code, entry, PUSH_RBP)) {
            size = 1;
            *edge = (struct frame_edge){ WORD, true };
        } else if ((size = size_if_among(code, entry, subtractions, COUNT_OF(subtractions)))) {
            edge->depth += (size_t)operand(entry + 3, (uint32_t)size - 3);
        } else if ((size = size_if_saving_fp(code, entry))) {
            edge->has_saved_fp = true;
        } else if (!(size = size_if_idle_in_prologue(code, entry))) {
            return false;
        }
    }
    return true;
}

static size_t size_if_idle_in_epilogue(struct code_range code, uintptr_t at)
{
    static const struct pattern idle[] = {
        PATTERN(POLL_FOR_RETURN "\x67", 1), /* cmp rsp, [r15 + n] */
        PATTERN(POLL_FOR_RETURN "\xa7", 4),
        PATTERN("\x0f\x87", 4),     /* ja to the safepoint */
        PATTERN("\x49\x83\x7f", 2), /* cmp [r15 + n], 0: is an exception pending? */
        PATTERN("\x49\x81\x7f", 5),
        PATTERN("\x0f\x85", 4),     /* jne */
        PATTERN("\xc5\xf8\x77", 0), /* vzeroupper */
        PATTERN("\x49\x8b\x8f", 4), /* Graal's poll: mov rcx, [r15 + n] */
        PATTERN("\x85\x01", 0),     /* and test [rcx], eax */
        PATTERN("\x4d\x8b\x97", 4), /* JDK 11's: mov r10, [r15 + n] */
        PATTERN("\x41\x85\x02", 0), /* and test [r10], eax */
    };
    return size_if_among(code, at, idle, COUNT_OF(idle));
}

static bool follows_release(struct code_range code, uintptr_t at)
{
    return IS_AT(code, at - 4, ADD_BYTE_TO_RSP) || IS_AT(code, at - 7, ADD_INT_TO_RSP);
}

bool edge_in_epilogue(const struct vm_blob *blob, uintptr_t pc, struct frame_edge *edge)
{
    struct code_range code = code_of(blob);
    bool is_at_pop = IS_AT(code, pc, POP_RBP);
    *edge = (struct frame_edge){ is_at_pop ? WORD : 0, is_at_pop };

    /* This also covers the exits that jump on, to rethrow an exception. */
    if (is_at_pop ? follows_release(code, pc)
                  : IS_AT(code, pc - 1, POP_RBP) && follows_release(code, pc - 1))
        return true;
    uintptr_t at = pc + is_at_pop;
    for (unsigned i = 0; i < MAX_EDGE_INSTRUCTIONS; i++)
        at += size_if_idle_in_epilogue(code, at);
    return IS_AT(code, at, RET);
}

bool edge_at_stub_entry(const struct vm_blob *blob, uintptr_t pc, struct frame_edge *edge)
{
    struct code_range code = code_of(blob);
    bool has_pushed = IS_AT(code, pc - 1, PUSH_RBP MOV_RBP_FROM_RSP);
    *edge = (struct frame_edge){ has_pushed ? WORD : 0, has_pushed };
    return has_pushed || IS_AT(code, pc, PUSH_RBP MOV_RBP_FROM_RSP);
}

bool returns_from(uintptr_t return_address, const struct vm_blob *blob)
{
    struct vm_blob caller;
    if (!code_cache_contains(return_address) || !code_cache_find(return_address - 1, &caller))
        return false;
    struct code_range code = code_of(&caller);
    uintptr_t callee = 0;
    if (IS_AT(code, return_address - 5, "\xe8")) /* call n */
        callee = return_address + (uintptr_t)operand(return_address - 4, 4);
    if (IS_AT(code, return_address - 3, "\x41\xff\xd2") && /* mov r10, n; call r10 */
        IS_AT(code, return_address - 13, "\x49\xba"))
        callee = (uintptr_t)operand(return_address - 11, 8);
    if (IS_AT(code, return_address - 2, "\xff\xd0") && /* mov rax, n; call rax */
        IS_AT(code, return_address - 12, "\x48\xb8"))
        callee = (uintptr_t)operand(return_address - 10, 8);
    return callee >= blob->code && callee < blob->code_end;
}

static int dwarf_number(unsigned encoded)
{
    static const uint8_t first_eight[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
    return encoded < COUNT_OF(first_eight) ? first_eight[encoded] : (int)encoded;
}

/* The interpreter ends a method with `leave; pop a; mov rsp, b; jmp a`. `start` is a guess at where
 * the pop is. */
static bool is_leaving_from(struct code_range code, uintptr_t start, uintptr_t pc,
                            struct interpreter_edge *edge)
{
    enum { REX_B = 0x41, POP = 0x58, REX_W = 0x48, MOV = 0x8b, TO_RSP = 0xe0, LONGEST = 5 };
    if (!IS_AT(code, start - 1, LEAVE) || start + LONGEST > code.end)
        return false;
    const volatile uint8_t *pop = (const volatile uint8_t *)start;
    unsigned is_high = pop[0] == REX_B;
    const volatile uint8_t *move = pop + is_high + 1;
    if ((pop[is_high] & ~7) != POP || (move[0] & ~1) != REX_W || move[1] != MOV ||
        (move[2] & ~7) != TO_RSP || pc > (uintptr_t)(move + 3))
        return false;
    edge->pc = pc == start ? ON_STACK : dwarf_number(is_high << 3 | (pop[is_high] & 7U));
    edge->sp = dwarf_number((move[0] & 1U) << 3 | (move[2] & 7U));
    return true;
}

#define FIND(range, bytes) find_bytes(range, bytes, sizeof(bytes) - 1)

static uintptr_t find_bytes(struct code_range range, const char *bytes, size_t size)
{
    uintptr_t at = range.start;
    while (at < range.end && !has_bytes(range, at, bytes, size))
        at++;
    return at;
}

/* A method's entry takes the return address off the stack to make room for locals, and puts it back
 * as the frame's first word. The entries of intrinsics make no frame at all. */
enum interpreter_phase interpreter_phase_at(const struct codelet *codelet, uintptr_t pc,
                                            struct interpreter_edge *edge)
{
    enum { LONGEST_EXIT = 5, SETS_FP = 2 };
    struct code_range code = { codelet->start, codelet->end };
    for (size_t back = 0; back <= LONGEST_EXIT; back++)
        if (is_leaving_from(code, pc - back, pc, edge))
            return FRAME_IS_GONE;
    if (!vm_text_contains(codelet->name, "method entry point"))
        return FRAME_IS_LINKED;
    uintptr_t enter = FIND(code, PUSH_RAX_AND_ENTER);
    if (pc > enter + SETS_FP)
        return FRAME_IS_LINKED;
    bool is_popped = pc > FIND(code, POP_RAX_AND_FIND_LOCALS);
    *edge = (struct interpreter_edge){ is_popped ? RETURN_ADDRESS_REGISTER : ON_STACK,
                                       SENDER_SP_REGISTER };
    return FRAME_IS_TO_COME;
}
