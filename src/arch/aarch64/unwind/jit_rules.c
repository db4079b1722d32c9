/* Rules for registered code. Its runtime says what the frame is like once it is built. A signal may
 * come before that, or after it is torn down, and then the instructions around the pc tell. */
#include "arch/aarch64/unwind/code.h"
#include "unwind/code_index.h"

enum { PROLOGUE_INSTRUCTIONS = 32 };

/* A blob's first_push: one of these, or the words of its frame above the return address plus
 * RECORD_ON_TOP. */
enum { RECORD_UNKNOWN, RECORD_NOT_FOUND, RECORD_ON_TOP };

static size_t read_entry(const struct walker *walker, const struct code_blob *blob,
                         uint32_t code[PROLOGUE_INSTRUCTIONS])
{
    size_t count =
        MIN((blob->lost_bytes + blob->length) / INSTRUCTION_BYTES, PROLOGUE_INSTRUCTIONS);
    bool is_read = walker->space->read_code(walker->space, code, code_blob_entry(blob),
                                            count * INSTRUCTION_BYTES);
    return is_read ? count : 0;
}

static struct prologue measure(const struct walker *walker, const struct code_blob *blob)
{
    uint32_t code[PROLOGUE_INSTRUCTIONS];
    return prologue_measure(code, read_entry(walker, blob, code));
}

/* Negative if the prologue does not show it. */
static int32_t bytes_above_record(const struct walker *walker, struct code_blob *blob)
{
    if (atomic_load_explicit(&blob->first_push, memory_order_relaxed) == RECORD_UNKNOWN) {
        struct prologue prologue = measure(walker, blob);
        int32_t words = prologue.link_saved / CFI_WORD - 1;
        bool is_record = prologue.fp_saved == prologue.link_saved + CFI_WORD && words >= 0 &&
                         words <= UINT8_MAX - RECORD_ON_TOP;
        blob->first_push = (uint8_t)(is_record ? RECORD_ON_TOP + words : RECORD_NOT_FOUND);
    }
    return (atomic_load_explicit(&blob->first_push, memory_order_relaxed) - RECORD_ON_TOP) *
           CFI_WORD;
}

static struct cfi_rule rule_after(struct prologue prologue)
{
    struct cfi_rule rule = cfi_rule_at_entry();
    rule.cfa.offset = prologue.bytes;
    if (prologue.link_saved)
        rule.pc = (struct cfi_place){ .how = CFI_AT_CFA, .offset = -prologue.link_saved };
    if (prologue.fp_saved)
        rule.fp = (struct cfi_place){ .how = CFI_AT_CFA, .offset = -prologue.fp_saved };
    return rule;
}

static bool is_in_prologue(const struct walker *walker, const struct code_blob *blob,
                           struct cfi_rule *rule)
{
    uint32_t code[PROLOGUE_INSTRUCTIONS];
    size_t done = (walker->pc - code_blob_entry(blob)) / INSTRUCTION_BYTES;
    if (done >= COUNT_OF(code) ||
        done >= prologue_measure(code, read_entry(walker, blob, code)).length)
        return false;
    *rule = rule_after(prologue_measure(code, done));
    return true;
}

/* A leaf need not save the link register at all. */
static struct cfi_rule rule_by_size(const struct walker *walker, struct code_blob *blob)
{
    int32_t above = bytes_above_record(walker, blob);
    struct prologue prologue = above < 0 ? measure(walker, blob)
                                         : (struct prologue){ .link_saved = above + CFI_WORD,
                                                              .fp_saved = above + RECORD_BYTES };
    prologue.bytes = (int32_t)blob->frame_size;
    if (!prologue.link_saved && !walker->interrupted)
        prologue.link_saved = CFI_WORD;
    return rule_after(prologue);
}

/* An Erlang process has its stack in its heap, and keeps no chain of frames on this processor. */
bool walker_rule_for_code(struct walker *walker, struct code_blob *blob, struct cfi_rule *rule)
{
    bool has_entry =
        blob->unwind == UNWIND_BY_FRAME_POINTER || blob->unwind == UNWIND_BY_FRAME_SIZE;
    if (blob->unwind == UNWIND_BY_EH_FRAME)
        return code_blob_find_rule(blob, walker->pc - !walker->interrupted, rule);
    if (blob->unwind == UNWIND_AS_ROOT) {
        *rule = (struct cfi_rule){ .pc.how = CFI_UNDEFINED };
        return true;
    }
    if (walker->interrupted && ((has_entry && is_in_prologue(walker, blob, rule)) ||
                                walker_rule_by_emulation(walker, UP_TO_A_CALL, rule)))
        return true;
    if (blob->unwind == UNWIND_BY_FRAME_SIZE) {
        *rule = rule_by_size(walker, blob);
        return true;
    }
    int32_t above = has_entry ? bytes_above_record(walker, blob) : -1;
    *rule = above < 0 && has_entry && walker_is_frameless(walker, code_blob_entry(blob))
                ? cfi_rule_at_entry()
                : rule_by_record(MAX(above, 0));
    rule->is_vague = above < 0;
    return blob->unwind != UNWIND_AS_ERLANG;
}
