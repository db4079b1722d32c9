/* A walk alternates between a tight loop for cached, ordinary frames and a general step. */
#include "unwind/walk.h"

#include "elf/cfi_row.h"
#include "unwind/code_index.h"
#include "unwind/own_space.h"
#include "unwind/rule_cache.h"
#include "unwind/walker.h"

_Atomic bool walk_needs_notes;

static bool is_confirmed(const struct walker *walker, placement place)
{
    for (unsigned i = 0; i < MIN(walker->confirmed_count, MEMO_MODULES); i++)
        if (walker->confirmed[i] == place)
            return true;
    return false;
}

static void note_confirmed(struct walker *walker, placement place)
{
    if (!is_confirmed(walker, place))
        walker->confirmed[walker->confirmed_count++ % MEMO_MODULES] = place;
}

static bool find_cached_rule(struct walker *walker, uintptr_t address, struct cached_rule *cached)
{
    struct address_space *space = walker->space;
    if (!space->rules || !rule_cache_find(space->rules, space->placements, address, cached))
        return false;
    if (!(cached->rule & RULE_UNLOADABLE) || is_confirmed(walker, cached->placement))
        return true;
    if (!space->is_still_loaded(space, cached->placement))
        return false;
    note_confirmed(walker, cached->placement);
    return true;
}

void walker_add_frame(struct walker *walker, placement place, uintptr_t address)
{
    walker->out[walker->count++] = (place ? place + address : frame_make(0, address)) |
                                   (walker->interrupted ? FRAME_INTERRUPTED : 0);
}

static bool find_site(struct walker *walker, uintptr_t address, struct module_site *site)
{
    struct module_gap gap = walker->gap;
    if (address >= gap.start && address < gap.end)
        return false;
    if (!walker->space->find_module(walker->space, address, site, &gap)) {
        walker->gap = gap;
        return false;
    }
    if (!site->is_permanent)
        note_confirmed(walker, site->placement);
    return true;
}

static bool lacks_fp(const struct walker *walker, const struct cfi_rule *rule)
{
    return walker->fp.slot == REGISTER_LOST && rule->cfa.base == CFI_FP && walker->space->tid;
}

/* Emits the frame unless it cannot be right. False if the frame has no row; otherwise *goes_on says
 * whether the step was taken. */
static NOINLINE bool step_by_tables(struct walker *walker, const struct module_site *site,
                                    uintptr_t address, bool *goes_on)
{
    struct cfi_row row;
    struct cfi_rule rule;
    uintptr_t bias = placement_bias(site->placement);
    if (space_find_row(walker->space, site, address - bias, &row) != CFI_FOUND)
        return false;
    bool fits = cfi_rule_of_row(&row, address - bias, &rule);
    bool is_special = fits && (rule.is_signal_frame || rule.pc.how == CFI_UNDEFINED);
    *goes_on = walker->interrupted || !walker->count || is_special ||
               walker_can_return_to(walker, walker->pc, true);
    if (!*goes_on)
        return true;
    walker_add_frame(walker, site->placement, address);
    if (fits && walker->space->rules)
        rule_cache_put(walker->space->rules, address, site, &rule);
    if (fits && lacks_fp(walker, &rule))
        walker_recover_fp(walker, bias + row.start, row.length);
    *goes_on = is_special || (fits && !walker->others) ? walker_step(walker, &rule)
                                                       : walker_step_by_row(walker, &row, bias);
    return true;
}

static bool take_uncached_step(struct walker *walker, uintptr_t address)
{
    struct address_space *space = walker->space;
    struct module_site site = { 0 };
    bool is_in_module = find_site(walker, address, &site);
    bool goes_on;
    /* makecontext plants the first byte of its trampoline as a return address. */
    if (walker->pc == space->context_root) {
        walker_add_frame(walker, site.placement, walker->pc);
        walker->end = WALK_ROOT;
        return false;
    }
    if (is_in_module && space->step_by_other_tables &&
        space->step_by_other_tables(walker, &site, address, &goes_on))
        return goes_on;
    if (is_in_module && step_by_tables(walker, &site, address, &goes_on))
        return goes_on;
    if (!walker->interrupted && walker->count &&
        !walker_can_return_to(walker, walker->pc, is_in_module))
        return false;
    walker_add_frame(walker, site.placement, address);
    walker->memo = NULL;
    struct cfi_rule rule;
    struct code_blob *blob =
        !is_in_module && space->find_nameless_code ? space->find_nameless_code(address) : NULL;
    return blob && walker_rule_for_code(walker, blob, &rule) ? walker_step(walker, &rule)
                                                             : walker_step_by_guess(walker, &site);
}

bool walker_add_noted(struct walker *walker, raw_frame frame,
                      const struct frame_description *description, bool is_innermost)
{
    walker->memo = NULL;
    if (walker->count == walker->capacity) {
        walker->end = WALK_TOO_DEEP;
        return false;
    }
    frame_notes_add(walker->notes, frame, description, walker->out, walker->count);
    walker->out[walker->count++] =
        frame | (walker->interrupted && is_innermost ? FRAME_INTERRUPTED : 0);
    return true;
}

/* Says whether the address is in registered code. If so it adds its frames, and sets *has_rule. */
static NOINLINE bool resolve_in_code(struct walker *walker, uintptr_t address,
                                     struct cfi_rule *rule, bool *has_rule)
{
    unsigned side = code_index_enter(walker->space->code);
    struct code_blob *blob = code_index_find(walker->space->code, address);
    struct frame_description frames[2];
    size_t count = blob ? code_blob_frames(blob, frames) : 0;
    *has_rule = blob != NULL;
    for (size_t i = 0; i < count; i++)
        *has_rule =
            *has_rule && walker_add_noted(walker, frame_of_note(&frames[i]), &frames[i], i == 0);
    if (*has_rule && blob->is_stub && blob->unwind == UNWIND_BY_FRAME_POINTER &&
        walker_is_frameless(walker, blob->start))
        *rule = cfi_rule_at_entry();
    else
        *has_rule = *has_rule && walker_rule_for_code(walker, blob, rule);
    code_index_leave(walker->space->code, side);
    return blob != NULL;
}

/* A walk that began before a runtime was added has no room for that runtime's notes. */
static const struct runtime *const *runtimes_for(const struct walker *walker)
{
    static const struct runtime *const none[] = { NULL };
    bool has_room = !walker->notes || walker->notes->start;
    return has_room && walker->space->runtimes ? walker->space->runtimes : none;
}

static const struct runtime *owner_of(const struct walker *walker, uintptr_t address)
{
    FOR_EACH_RUNTIME (runtime, runtimes_for(walker), owns)
        if (runtime->owns(address))
            return runtime;
    return NULL;
}

/* Coroutines, such as Ruby's fibers, enter their first function with a return address of 0. On a
 * thread's own stack, or straight above an interrupted frame, a 0 comes of a wrong rule. */
static bool is_coroutines_start(struct walker *walker)
{
    unsigned callee = walker->count > 1 ? frame_module(walker->out[walker->count - 1]) : 0;
    return !walker->pc && !walker->interrupted && callee && callee != NOTED_MODULE &&
           !walker->certain_count && !(walker->thread && walker_enter_own_stack(walker));
}

static NOINLINE bool take_general_step(struct walker *walker)
{
    uintptr_t address = walker->pc - !walker->interrupted;
    walker->end = WALK_NO_RULE;
    if (address < MIN_PAGE_BYTES || address >= CPU_ADDRESS_LIMIT) {
        walker->end = is_coroutines_start(walker) ? WALK_ROOT : WALK_NO_RULE;
        return false;
    }
    if (walker->count == walker->capacity) {
        walker->end = WALK_TOO_DEEP;
        return false;
    }
    struct cfi_rule rule;
    struct cached_rule cached;
    bool has_rule;
#if !CPU_HAS_LINK_REGISTER
    if (unlikely(walker->searched.count))
        walker_check_searched_frame(walker);
#endif
    const struct runtime *runtime;
    const struct code_index *code = walker->space->code;
    if (!walker->others && find_cached_rule(walker, address, &cached)) {
        rule_cache_unpack(walker->space->rules, cached.rule, &rule);
        if (unlikely(lacks_fp(walker, &rule)))
            return take_uncached_step(walker, address);
        walker_add_frame(walker, cached.placement, address);
    } else if ((runtime = owner_of(walker, address))) {
        return runtime->step(walker);
    } else if (code && code->root && resolve_in_code(walker, address, &rule, &has_rule)) {
        if (!has_rule)
            return false;
    } else {
        return take_uncached_step(walker, address);
    }
    return walker_step(walker, &rule);
}

/* For the caller's own stack, which it reads directly. Takes as many ordinary steps as it can;
 * returns true at the root. Whatever needs a second look is left to the general step, with the
 * walker at that frame. */
READS_FOREIGN_MEMORY static ALWAYS_INLINE bool take_quick_steps(struct walker *walker,
                                                                struct walk_memo *memo)
{
    uintptr_t pc = walker->pc;
    uintptr_t sp = walker->sp;
    uintptr_t fp_slot = walker->fp.slot;
    const uintptr_t last_word = walker->readable_end - sizeof(uintptr_t);
    raw_frame *out = walker->out + walker->count;
    size_t noted = memo ? memo->count : 0;
    raw_frame *const out_end = walker->out + walker->capacity;
    bool is_at_root = false;

    struct cached_rule found;
    while (likely(out < out_end) &&
           likely(rule_cache_find(&own_rules, modules_placements, pc - 1, &found)) &&
           likely(pc > 1)) {
        packed_rule rule = found.rule;
        uintptr_t slot = sp + (uint32_t)rule;
        if (memo && unlikely(noted + 2 > MEMO_SLOTS))
            break;
        if (unlikely(rule & (RULE_FROM_FP | RULE_RARE | RULE_UNLOADABLE | RULE_ROOT))) {
            if ((rule & RULE_RARE) ||
                ((rule & RULE_UNLOADABLE) && !is_confirmed(walker, found.placement)))
                break;
            if (rule & RULE_ROOT) {
                *out++ = found.placement + pc - 1;
                is_at_root = true;
                break;
            }
            if (rule & RULE_FROM_FP) {
                uintptr_t fp = walker->fp.value;
                if (fp_slot >= walker->readable_start && fp_slot <= last_word) {
                    fp = memory_word(fp_slot);
                    if (memo && fp_slot < memo->sp)
                        break;
                    if (memo) {
                        memo->offsets[noted] = (uint32_t)(fp_slot - memo->sp);
                        memo->values[noted++] = fp;
                    }
                } else if (fp_slot != REGISTER_AT_START) {
                    break;
                } else if (memo) {
                    memo->depends_on_fp = true;
                }
                slot = fp + (uint32_t)rule;
                if (slot < sp)
                    break;
            }
        }
        if (unlikely(slot > last_word))
            break;
        *out++ = found.placement + pc - 1;
        uintptr_t saved_pc = memory_word(slot);
        pc = cpu_return_address(saved_pc);
        sp = slot + sizeof(uintptr_t);
        uintptr_t fp_words = rule_fp_words(rule);
        /* No branch here, since the processor could not predict it. */
        uintptr_t saves_fp = -(uintptr_t)(fp_words != 0);
        fp_slot ^= (fp_slot ^ (sp - fp_words * sizeof(uintptr_t))) & saves_fp;
        sp += rule_bytes_above(rule);
        if (memo) {
            memo->offsets[noted] = (uint32_t)(slot - memo->sp);
            memo->values[noted++] = saved_pc;
        }
    }

    if (sp != walker->sp)
        walker->context = 0;
    walker->pc = pc;
    walker->sp = sp;
    walker->fp.slot = fp_slot;
    walker->count = (uint32_t)(out - walker->out);
    if (memo)
        memo->count = (uint16_t)noted;
    return is_at_root;
}

READS_FOREIGN_MEMORY static NOINLINE bool walk_cached_frames(struct walker *walker)
{
    if (walker->interrupted || walker_has_vague_sp(walker) || walker->sp < walker->readable_start ||
        walker->sp >= walker->readable_end)
        return false;
    return walker->memo ? take_quick_steps(walker, walker->memo) : take_quick_steps(walker, NULL);
}

static void forget_frames(struct walker *walker)
{
    walker->count = walker->certain_count = walker->wants_others = 0;
    walker->runtime_mark = walker->searched.count = 0;
    walker->has_lost_frames = walker->has_vague_sp = false;
    if (walker->notes) {
        walker->notes->next = walker->notes->start;
        walker->notes->is_full = false;
    }
}

static void rewind_to(struct walker *walker, const struct registers *start, bool interrupted)
{
    walker->pc = start->pc;
    walker->sp = start->sp;
    walker->fp = (struct lazy_register){ REGISTER_AT_START, start->fp };
    walker->context = (uintptr_t)start->context;
    walker->given = NULL;
    walker->others = NULL;
    walker->interrupted = interrupted;
    forget_frames(walker);
}

static void begin_memo(struct walker *walker, struct walk_memo *memo, bool is_on_own_stack)
{
    memo->pc = 0;
    atomic_signal_fence(memory_order_seq_cst);
    if (!is_on_own_stack || walker->interrupted || walker->context ||
        walker->readable_end - walker->sp > UINT32_MAX)
        return;
    memo->sp = walker->sp;
    memo->fp = walker->fp.value;
    memo->top = walker->readable_end;
    memo->count = 0;
    memo->depends_on_fp = false;
    walker->memo = memo;
}

static void finish_memo(const struct walker *walker, uintptr_t start_pc)
{
    struct walk_memo *memo = walker->memo;
    if (!memo || walker->end != WALK_ROOT || walker->confirmed_count > MEMO_MODULES)
        return;
    memo->module_count = (uint8_t)walker->confirmed_count;
    for (unsigned i = 0; i < walker->confirmed_count; i++)
        memo->modules[i] = walker->confirmed[i];
    atomic_signal_fence(memory_order_seq_cst);
    memo->pc = start_pc;
}

static bool resume_in_runtime(struct walker *walker)
{
    FOR_EACH_RUNTIME (runtime, runtimes_for(walker), resume)
        if (runtime->resume(walker))
            return true;
    return false;
}

static NOINLINE void recover_lost_walk(struct walker *walker)
{
    while (walker_is_lost(walker) && resume_in_runtime(walker))
        while (take_general_step(walker))
            continue;
    if (walker_is_lost(walker) && walker->certain_count)
        walker->count = walker->certain_count;
}

static ALWAYS_INLINE struct walk_result finish(struct walker *walker)
{
    if (unlikely(walker_is_lost(walker)))
        recover_lost_walk(walker);
    bool has_gap = walker->has_lost_frames && walker->end == WALK_ROOT;
    return (struct walk_result){ walker->count, has_gap ? WALK_NO_RULE : walker->end };
}

static void take_general_steps(struct walker *walker)
{
    while (take_general_step(walker))
        continue;
}

static void take_own_steps(struct walker *walker)
{
    do
        walker->end = WALK_ROOT;
    while (!walk_cached_frames(walker) && take_general_step(walker));
}

static void start_from_set(struct walker *walker, const struct register_set *set, bool interrupted)
{
    walker->pc = set->values[CFI_PC];
    walker->sp = set->values[CFI_SP];
    walker->fp = (struct lazy_register){ set->known >> CFI_FP & 1 ? REGISTER_LOADED : REGISTER_LOST,
                                         set->values[CFI_FP] };
    walker->given = set;
    walker->context = 0;
    walker->interrupted = interrupted;
    forget_frames(walker);
}

/* An event gives only three registers of its caller. The others are found by a walk from here. */
static NOINLINE void find_callers_registers(struct walker *walker, const struct registers *start)
{
    enum { MAX_OWN_FRAMES = 16 };
    struct register_set here = { 0 };
    registers_all_here(&here);
    start_from_set(walker, &here, false);
    for (unsigned i = 0; i < MAX_OWN_FRAMES && walker->sp < start->sp && take_general_step(walker);
         i++)
        walker->count = 0;
    struct lazy_register fp = { REGISTER_LOADED, start->fp };
    walker_move(walker, start->pc, start->sp, fp, walker->sp == start->sp ? walker->others : NULL);
    forget_frames(walker);
}

/* Where a walk began: `set`, or else `registers`. */
struct origin {
    const struct register_set *set;
    const struct registers *registers;
    bool interrupted;
};

/* Hardly any frame needs more than three registers, so walking again for those is cheaper than
 * following all of them always. The rule cache serves again after the frame that asked. */
static NOINLINE void walk_with_others(struct walker *walker, struct origin origin)
{
    struct lazy_register others[CFI_REGISTERS] = { 0 };
    walker->memo = NULL;
    for (int round = 0; round < 2 && walker->wants_others && walker_is_lost(walker); round++) {
        uint32_t needed = round ? UINT32_MAX : walker->wants_others;
        if (origin.set)
            start_from_set(walker, origin.set, true);
        else
            rewind_to(walker, origin.registers, origin.interrupted);
        walker->others = others;
        if (!origin.set && !origin.registers->context && !origin.interrupted)
            find_callers_registers(walker, origin.registers);
        bool goes_on = true;
        while (goes_on && walker->count < needed)
            goes_on = take_general_step(walker);
        walker->others = NULL;
        if (goes_on)
            (origin.set ? take_general_steps : take_own_steps)(walker);
    }
}

struct walk_result walk_space(struct address_space *space, const struct register_set *start,
                              raw_frame *out, uint32_t capacity, struct frame_notes *notes)
{
    struct walker walker = { .space = space, .capacity = capacity, .notes = notes };
    walker.out = out;
    start_from_set(&walker, start, true);
    take_general_steps(&walker);
    if (walker.wants_others)
        walk_with_others(&walker, (struct origin){ .set = start });
    return finish(&walker);
}

struct walk_result walk_stack(struct walk_thread *thread, const struct registers *start,
                              bool interrupted, raw_frame *out, uint32_t capacity,
                              struct walk_memo *memo, struct frame_notes *notes)
{
    struct walker walker; /* Clearing all of it would cost as much as several frames. */
    walker.space = &own_space;
    walker.thread = thread;
    walker.out = out;
    walker.capacity = capacity;
    walker.readable_start = walker.readable_end = 0;
    walker.notes = notes;
    walker.memo = NULL;
    walker.confirmed_count = 0;
    walker.gap = (struct module_gap){ 0 };
    walker.seen_address = 0;
    rewind_to(&walker, start, interrupted);
    bool is_on_own_stack = walker_enter_own_stack(&walker);
    if (memo)
        begin_memo(&walker, memo, is_on_own_stack);

    take_own_steps(&walker);
    if (unlikely(walker.wants_others))
        walk_with_others(&walker, (struct origin){ NULL, start, interrupted });
    struct walk_result result = finish(&walker);
    finish_memo(&walker, start->pc);
    return result;
}
