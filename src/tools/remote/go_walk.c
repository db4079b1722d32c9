#include "tools/remote/go_walk.h"

#include "base/heap.h"
#include "base/text.h"
#include "elf/cfi_row.h"
#include "tools/remote/go_frames.h"
#include "unwind/rule_cache.h"
#include "unwind/walker.h"

enum {
    WORD = sizeof(uintptr_t),
    SEARCHED_BYTES = 1024,      /* Of the frame of a function that switches stacks. */
    SEARCHED_FUNCTIONS = 64,    /* Before a closure, for the function that has it. */
    GOROUTINE_BYTES = 64 * KIB, /* What is read of a stack that called C. */
};

enum role {
    ROLE_PLAIN,
    ROLE_ROOT, /* What it calls belongs to the thread, and to no goroutine. */
    ROLE_NEW_THREAD,
    ROLE_INJECTED, /* A signal handler has made it seem to be called. */
    ROLE_CALLS_C,
    ROLE_CALLED_BY_C, /* It makes the goroutine's stack look as if Go had called it. */
};

/* One frame of Go's. */
struct go_frame {
    struct remote_space *remote;
    struct go_table *table;
    placement placement;
    struct go_function function;
    int32_t depth;
};

static bool find_frame_in(struct go_frame *frame, uintptr_t address)
{
    address -= placement_bias(frame->placement);
    if (!frame->table || !go_table_find(frame->table, address, &frame->function))
        return false;
    frame->depth = go_frame_bytes(frame->table, &frame->function, address);
    return true;
}

static bool find_frame(struct remote_space *remote, uintptr_t address, struct go_frame *frame)
{
    struct module_site site;
    if (!remote->space.find_module(&remote->space, address, &site, NULL))
        return false;
    *frame = (struct go_frame){ remote, remote_space_go_table(remote, placement_id(site.placement)),
                                .placement = site.placement };
    return find_frame_in(frame, address);
}

static uintptr_t entry_of(const struct go_frame *frame)
{
    return placement_bias(frame->placement) + frame->function.entry;
}

/* The numbers that the table gives such functions change from release to release. */
static enum role role_of(const struct go_frame *frame)
{
    static const struct {
        const char *name;
        enum role role;
    } roles[] = {
        { "runtime.mcall", ROLE_ROOT },
        { "runtime.morestack", ROLE_ROOT },
        { "gogo", ROLE_ROOT },
        { "runtime.clone", ROLE_NEW_THREAD },
        { "runtime.asyncPreempt", ROLE_INJECTED },
        { "runtime.sigpanic", ROLE_INJECTED },
        { "runtime.sigpanic0", ROLE_INJECTED },
        { "runtime.asmcgocall", ROLE_CALLS_C },
        { "runtime.cgocallback", ROLE_CALLED_BY_C },
    };
    if (frame->function.flags & GO_TOP_FRAME)
        return ROLE_ROOT;
    struct buffer name = { 0 };
    go_add_name(frame->table, frame->function.name, &name);
    enum role role = ROLE_PLAIN;
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        role = text_equal(buffer_text(&name), roles[i].name) ? roles[i].role : role;
    buffer_free(&name);
    return role;
}

/* A closure is named after the function that has it, and follows that one. */
static uintptr_t parent_of_closure(struct go_frame closure)
{
    struct buffer name = { 0 };
    struct buffer other = { 0 };
    go_add_name(closure.table, closure.function.name, &name);
    const char *suffix = strstr(buffer_text(&name), ".func");
    name.size = suffix ? (size_t)(suffix - buffer_text(&name)) : 0;
    bool is_found = false;
    for (int i = 0; name.size && !is_found && i < SEARCHED_FUNCTIONS &&
                    go_table_function(closure.table, closure.function.index - 1, &closure.function);
         i++) {
        buffer_clear(&other);
        go_add_name(closure.table, closure.function.name, &other);
        is_found = text_equal(buffer_text(&other), buffer_text(&name));
    }
    buffer_free(&name);
    buffer_free(&other);
    return is_found ? entry_of(&closure) : 0;
}

/* The chain of frame pointers passes over the caller of a function that has none, which before
 * Go 1.21 those that switch stacks are. `callee` is what that function has called. */
static uintptr_t find_passed_over(struct remote_space *remote, uintptr_t return_address,
                                  raw_frame callee)
{
    uintptr_t called =
        walker_direct_callee(&(struct walker){ .space = &remote->space }, return_address);
    const struct module_info *module = remote_space_module(remote, frame_module(callee));
    struct go_frame closure;
    if (called || !module ||
        !find_frame(remote, module->load_bias + frame_address(callee), &closure))
        return called;
    return parent_of_closure(closure);
}

/* With a link register, the innermost frame has saved its caller's frame pointer just below the
 * copy. The frame's size gives it too. */
static size_t pass_first_link(struct remote_space *remote, uintptr_t *fp)
{
#if CPU_HAS_LINK_REGISTER
    const uintptr_t *values = remote->copy->registers.values;
    struct go_frame frame;
    if (*fp + WORD != remote->copy->start || !remote->copy->return_count ||
        !find_frame(remote, values[CFI_PC], &frame) ||
        (!frame.depth && !find_frame(remote, values[CFI_LINK] - 1, &frame)))
        return 0;
    *fp += (uintptr_t)frame.depth;
    return 1;
#else
    (void)remote, (void)fp;
    return 0;
#endif
}

/* The first frame pointer that leads out of the copy, and how many are before it. */
static uintptr_t leave_copy(struct remote_space *remote, size_t *links)
{
    const struct stack_copy *copy = remote->copy;
    uintptr_t fp = copy->registers.values[CFI_FP];
    for (*links = pass_first_link(remote, &fp);
         *links < copy->return_count && stack_copy_holds(copy, fp, 2 * WORD); ++*links)
        memcpy(&fp, copy->bytes + (fp - copy->start), sizeof fp);
    return fp;
}

/* Adds the frames above `frame`, from the copy's return addresses. */
static void follow_returns(struct go_frame frame, size_t next, raw_frame *out, uint32_t capacity,
                           struct walk_result *walk)
{
    struct remote_space *remote = frame.remote;
    const struct stack_copy *copy = remote->copy;
    for (; next < copy->return_count; next++) {
        if (walk->count + 2 > capacity) {
            walk->end = WALK_TOO_DEEP;
            return;
        }
        uintptr_t address = copy->returns[next] - 1;
        uintptr_t passed_over = frame.depth || walk->count < 2
                                    ? 0
                                    : find_passed_over(remote, address + 1, out[walk->count - 2]);
        if (passed_over && find_frame(remote, passed_over, &frame))
            out[walk->count++] = frame.placement + passed_over;
        if (!find_frame(remote, address, &frame))
            return;
        out[walk->count++] = frame.placement + address;
        if (frame.function.flags && role_of(&frame) == ROLE_ROOT) {
            walk->end = WALK_ROOT;
            return;
        }
    }
}

void go_walk_past_copy(struct remote_space *remote, raw_frame *out, uint32_t capacity,
                       struct walk_result *walk)
{
    if (!remote->has_met_go || walk->end != WALK_OFF_STACK || !walk->count)
        return;
    raw_frame last = out[walk->count - 1];
    const struct module_info *module = remote_space_module(remote, frame_module(last));
    uintptr_t address = module ? module->load_bias + frame_address(last) : 0;
    struct go_frame frame;
    size_t links;
    leave_copy(remote, &links);
    if ((links ? remote->copy->returns[links - 1] == address + 1 : walk->count <= 2) &&
        find_frame(remote, address, &frame))
        follow_returns(frame, links, out, capacity, walk);
}

/* Where a function that has switched stacks left its return address: above its frame pointer, or
 * if it has none, at the bottom of its caller's frame. 0 if it is not there. */
static uintptr_t find_return_slot(struct walker *walker, const struct go_frame *frame, uintptr_t fp)
{
    uintptr_t address;
    struct go_frame caller;
    if (frame->depth)
        return walker_read(walker, fp + WORD, &address) &&
                       find_frame(frame->remote, address - 1, &caller)
                   ? fp + WORD
                   : 0;
    for (uintptr_t size = WORD; size <= SEARCHED_BYTES && walker_read(walker, fp - size, &address);
         size += WORD)
        if (find_frame(frame->remote, address - 1, &caller) && (uintptr_t)caller.depth == size &&
            walker_direct_callee(walker, address) == entry_of(frame))
            return fp - size;
    return 0;
}

static bool return_from(struct walker *walker, const struct go_frame *frame, uintptr_t fp,
                        uintptr_t slot)
{
    uintptr_t pc;
    if (!slot || !walker_read(walker, slot, &pc) || (frame->depth && !walker_read(walker, fp, &fp)))
        return false;
    walker_move(walker, pc, go_callers_sp(slot, frame->depth),
                (struct lazy_register){ REGISTER_LOADED, fp }, NULL);
    return true;
}

/* Whether the frames so far can be those of a call of this C function. cgo's wrapper of one without
 * a result may have left by a jump. */
static bool is_call_of(const struct walker *walker, struct remote_space *remote, uintptr_t wrapper)
{
    struct module_site site;
    struct cfi_tables tables;
    struct cfi_row row;
    if (walker->count < 2 || !remote->space.find_module(&remote->space, wrapper, &site, NULL))
        return false;
    wrapper -= placement_bias(site.placement);
    if (!remote->space.find_tables(&remote->space, &site, &tables) ||
        cfi_find_row(&tables, wrapper, &row) != CFI_FOUND)
        return true;
    raw_frame outermost = walker->out[walker->count - 2];
    return (frame_module(outermost) == placement_id(site.placement) &&
            frame_address(outermost) - row.start < row.length) ||
           go_code_ends_in_jump(walker, placement_bias(site.placement) + row.start + row.length);
}

/* C code may have used the frame pointer for something else, so the sample does not tell who called
 * it. The goroutine's stack still does, as long as that is in a call of the same function. */
static bool return_to_goroutine(struct walker *walker, const struct go_frame *frame, uintptr_t fp)
{
    struct remote_space *remote = frame->remote;
    uint8_t *bytes = remote->second_copy.bytes ? NULL : heap_resize(NULL, GOROUTINE_BYTES);
    if (!bytes)
        return false;
    uintptr_t start = frame->depth ? fp : fp - SEARCHED_BYTES;
    long size = remote_read_some(remote->pid, bytes, start, GOROUTINE_BYTES);
    remote->second_copy =
        (struct stack_copy){ .start = start, .bytes = bytes, .size = (size_t)MAX(size, 0) };
    remote->has_crossed_cgo = true;
    walker->certain_count = walker->count;
    uintptr_t slot = find_return_slot(walker, frame, fp);
    uintptr_t return_address;
    uintptr_t wrapper;
    return slot && walker_read(walker, slot, &return_address) &&
           walker_direct_callee(walker, return_address) == entry_of(frame) &&
           walker_read(walker, go_callers_sp(slot, frame->depth) + GO_FIRST_ARGUMENT, &wrapper) &&
           is_call_of(walker, remote, wrapper) && return_from(walker, frame, fp, slot);
}

static bool cross_stacks(struct walker *walker, const struct go_frame *frame, enum role role)
{
    const struct stack_copy *copy = frame->remote->copy;
    uintptr_t fp;
    size_t links;
    if (!walker_register(walker, CFI_FP, &fp))
        return false;
    if (!copy || stack_copy_holds(copy, fp, 2 * WORD))
        return return_from(walker, frame, fp, find_return_slot(walker, frame, fp));
    if (leave_copy(frame->remote, &links) != fp || links == copy->return_count)
        return role == ROLE_CALLS_C && return_to_goroutine(walker, frame, fp);
    struct walk_result walk = { walker->count, WALK_NO_RULE };
    follow_returns(*frame, links, walker->out, walker->capacity, &walk);
    walker->count = walk.count;
    walker->end = walk.end;
    return false;
}

bool go_walk_step(struct walker *walker, const struct module_site *site, uintptr_t address,
                  bool *goes_on)
{
    struct remote_space *remote = (struct remote_space *)walker->space;
    struct go_frame frame = { remote, remote_space_go_table(remote, placement_id(site->placement)),
                              .placement = site->placement };
    if (!find_frame_in(&frame, address))
        return false;
    remote->has_met_go = true;
    walker_add_frame(walker, site->placement, address);
    enum role role = role_of(&frame);
    struct cfi_rule rule = go_rule(frame.depth);
    if (role == ROLE_ROOT || (role == ROLE_NEW_THREAD && !walker->interrupted))
        rule.pc.how = CFI_UNDEFINED;
    else if (frame.function.flags & GO_WRITES_SP && role != ROLE_CALLED_BY_C &&
             role != ROLE_NEW_THREAD && (frame.depth || !walker->interrupted)) {
        *goes_on = cross_stacks(walker, &frame, role);
        return true;
    }
    if (remote->space.rules &&
        (role == ROLE_ROOT || (role == ROLE_PLAIN && !(frame.function.flags & GO_WRITES_SP))))
        rule_cache_put(remote->space.rules, address, site, &rule);
    *goes_on = walker_step(walker, &rule);
    if (*goes_on && role == ROLE_INJECTED)
        *goes_on = go_leave_injected_call(walker, &remote->injected_at);
    /* Their callers are at that very address, and not in a call before it. */
    walker->interrupted = role == ROLE_INJECTED || role == ROLE_CALLED_BY_C;
    return true;
}
