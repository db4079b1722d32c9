#include "runtimes/hotspot/layout.h"

#include "runtimes/hotspot/instructions.h"
#include "runtimes/hotspot/tables.h"
#include "unwind/memory.h"

#include <errno.h>
#include <string.h>

struct hotspot_layout hotspot;

enum { OLDEST_RELEASE = 11 };

/* The JVM has moved an nmethod's sections twice. The tables show which form it has. */
enum form {
    WHOLE = 1, /* Up to JDK 22 they all lie in it. */
    SPLIT = 2, /* Then the debug information went to the C heap, */
    MOVED = 4, /* and in JDK 25 the metadata too. */
    ALL = WHOLE | SPLIT | MOVED,
    EXTRA = 0, /* A walk can do without. */
};

#define AT(member) offsetof(struct hotspot_layout, member)

/* Of neighbours with the same place, any one will do. A WORD is a field whose type is not given. */
static const struct need {
    enum { FIELD, WORD, STATIC, SIZE, CONSTANT } kind;
    unsigned forms;
    const char *name, *member;
    size_t place;
} needs[] = {
    { STATIC, ALL, "CodeCache", "_heaps", AT(statics.heaps) },
    { STATIC, ALL, "CodeCache", "_low_bound", AT(statics.code_low) },
    { STATIC, ALL, "CodeCache", "_high_bound", AT(statics.code_high) },
    { STATIC, ALL, "AbstractInterpreter", "_code", AT(statics.interpreter) },
    { STATIC, ALL, "StubRoutines", "_call_stub_return_address", AT(statics.call_stub_return) },
    { STATIC, EXTRA, "ThreadsSMRSupport", "_java_thread_list", AT(statics.threads) },
    { FIELD, EXTRA, "ThreadsList", "_length", AT(threads.length) },
    { FIELD, EXTRA, "ThreadsList", "_threads", AT(threads.items) },
    { STATIC, EXTRA, "Threads", "_thread_list", AT(statics.first_thread) },
    { FIELD, EXTRA, "JavaThread", "_next", AT(thread.next) },
    { FIELD, ALL, "GrowableArrayBase", "_len", AT(array.length) },
    { FIELD, ALL, "GenericGrowableArray", "_len", AT(array.length) },
    { FIELD, ALL, "GrowableArray<int>", "_data", AT(array.data) },
    { FIELD, ALL, "CodeHeap", "_memory", AT(heap.memory) },
    { FIELD, ALL, "CodeHeap", "_segmap", AT(heap.segment_map) },
    { FIELD, ALL, "CodeHeap", "_log2_segment_size", AT(heap.segment_shift) },
    { FIELD, ALL, "VirtualSpace", "_low", AT(heap.low) },
    { FIELD, ALL, "VirtualSpace", "_high", AT(heap.high) },
    { FIELD, ALL, "HeapBlock::Header", "_used", AT(heap.block_is_used) },
    { SIZE, ALL, "HeapBlock", "", AT(heap.block_header_size) },
    { SIZE, ALL, "CodeBlob", "", AT(blob.common_size) },
    { FIELD, ALL, "CodeBlob", "_name", AT(blob.name) },
    { FIELD, ALL, "CodeBlob", "_size", AT(blob.size) },
    { FIELD, ALL, "CodeBlob", "_header_size", AT(blob.header_size) },
    { FIELD, ALL, "CodeBlob", "_frame_complete_offset", AT(blob.frame_complete) },
    { FIELD, ALL, "CodeBlob", "_frame_size", AT(blob.frame_words) },
    { FIELD, WHOLE, "CodeBlob", "_code_begin", AT(blob.code_begin) },
    { FIELD, WHOLE, "CodeBlob", "_code_end", AT(blob.code_end) },
    { FIELD, SPLIT | MOVED, "CodeBlob", "_code_offset", AT(blob.code_offset) },
    { FIELD, SPLIT | MOVED, "CodeBlob", "_data_offset", AT(blob.data_offset) },
    { FIELD, MOVED, "CodeBlob", "_mutable_data", AT(blob.mutable_data) },
    { FIELD, MOVED, "CodeBlob", "_mutable_data_size", AT(blob.mutable_size) },
    { FIELD, MOVED, "CodeBlob", "_relocation_size", AT(blob.relocation_size) },
    { SIZE, ALL, "nmethod", "", AT(nmethod.size) },
    { FIELD, ALL, "nmethod", "_entry_bci", AT(nmethod.entry_bci) },
    { FIELD, ALL, "nmethod", "_stub_offset", AT(nmethod.stubs) },
    { FIELD, ALL, "nmethod", "_orig_pc_offset", AT(nmethod.original_pc) },
    { FIELD, ALL, "nmethod", "_scopes_pcs_offset", AT(nmethod.pcs) },
    { FIELD, WHOLE, "CompiledMethod", "_method", AT(nmethod.method) },
    { FIELD, WHOLE, "CompiledMethod", "_deopt_handler_begin", AT(nmethod.deopt_handler) },
    { FIELD, WHOLE, "CompiledMethod", "_deopt_mh_handler_begin", AT(nmethod.deopt_mh_handler) },
    { FIELD, WHOLE, "CompiledMethod", "_scopes_data_begin", AT(nmethod.scopes) },
    { FIELD, WHOLE, "nmethod", "_verified_entry_point", AT(nmethod.verified_entry) },
    { FIELD, WHOLE | SPLIT, "nmethod", "_metadata_offset", AT(nmethod.metadata) },
    { FIELD, WHOLE, "nmethod", "_dependencies_offset", AT(nmethod.dependencies) },
    { FIELD, SPLIT | MOVED, "nmethod", "_method", AT(nmethod.method) },
    { FIELD, SPLIT | MOVED, "nmethod", "_deopt_handler_offset", AT(nmethod.deopt_handler) },
    { FIELD, SPLIT | MOVED, "nmethod", "_deopt_handler_entry_offset", AT(nmethod.deopt_handler) },
    { FIELD, EXTRA, "nmethod", "_deopt_mh_handler_offset", AT(nmethod.deopt_mh_handler) },
    { FIELD, SPLIT | MOVED, "nmethod", "_scopes_data_offset", AT(nmethod.scopes) },
    { FIELD, SPLIT | MOVED, "nmethod", "_verified_entry_offset", AT(nmethod.verified_entry) },
    { FIELD, SPLIT | MOVED, "nmethod", "_immutable_data", AT(nmethod.immutable_data) },
    { FIELD, SPLIT | MOVED, "nmethod", "_immutable_data_size", AT(nmethod.immutable_size) },
    { SIZE, ALL, "PcDesc", "", AT(pc_desc.size) },
    { FIELD, ALL, "PcDesc", "_pc_offset", AT(pc_desc.pc) },
    { FIELD, ALL, "PcDesc", "_scope_decode_offset", AT(pc_desc.scope) },
    { FIELD, ALL, "StubQueue", "_stub_buffer", AT(interpreter.buffer) },
    { FIELD, ALL, "StubQueue", "_queue_end", AT(interpreter.end) },
    { FIELD, ALL, "InterpreterCodelet", "_size", AT(interpreter.codelet_size) },
    { FIELD, ALL, "InterpreterCodelet", "_description", AT(interpreter.codelet_name) },
    { SIZE, ALL, "Method", "", AT(method.size) },
    { FIELD, ALL, "Method", "_constMethod", AT(method.constant) },
    { FIELD, ALL, "Method", "_access_flags", AT(method.access) },
    { FIELD, ALL, "Method", "_i2i_entry", AT(method.interpreter_entry) },
    { SIZE, ALL, "ConstMethod", "", AT(const_method.size) },
    { FIELD, ALL, "ConstMethod", "_constants", AT(const_method.pool) },
    { FIELD, ALL, "ConstMethod", "_constMethod_size", AT(const_method.words) },
    { FIELD, ALL, "ConstMethod", "_code_size", AT(const_method.code_size) },
    { FIELD, ALL, "ConstMethod", "_name_index", AT(const_method.name) },
    { FIELD, ALL, "ConstMethod", "_signature_index", AT(const_method.signature) },
    { FIELD, ALL, "ConstMethod", "_flags", AT(const_method.flags) },
    { FIELD, ALL, "ConstMethod", "_flags._flags", AT(const_method.flags) },
    { CONSTANT, ALL, "ConstMethod::_has_linenumber_table", "", AT(const_method.has_lines) },
    { CONSTANT, ALL, "ConstMethodFlags::_misc_has_linenumber_table", "",
      AT(const_method.has_lines) },
    { SIZE, ALL, "ConstantPool", "", AT(pool.size) },
    { FIELD, ALL, "ConstantPool", "_pool_holder", AT(pool.holder) },
    { FIELD, ALL, "Klass", "_name", AT(pool.class_name) },
    { FIELD, ALL, "Symbol", "_length", AT(pool.symbol_length) },
    { FIELD, ALL, "Symbol", "_body", AT(pool.symbol_body) },
    { FIELD, ALL, "JavaThread", "_anchor", AT(thread.anchor) },
    { FIELD, ALL, "JavaThread", "_stack_base", AT(thread.stack_base) },
    { FIELD, ALL, "JavaThread", "_stack_size", AT(thread.stack_size) },
    { FIELD, ALL, "JavaThread", "_vframe_array_head", AT(thread.deoptimizing) },
    { FIELD, ALL, "JavaThread", "_osthread", AT(thread.os_thread) },
    { FIELD, ALL, "Thread", "_osthread", AT(thread.os_thread) },
    { FIELD, ALL, "OSThread", "_thread_id", AT(thread.id) },
    { FIELD, ALL, "JavaFrameAnchor", "_last_Java_sp", AT(anchor.sp) },
    { FIELD, ALL, "JavaFrameAnchor", "_last_Java_fp", AT(anchor.fp) },
    { FIELD, ALL, "JavaFrameAnchor", "_last_Java_pc", AT(anchor.pc) },
    { FIELD, ALL, "JavaCallWrapper", "_anchor", AT(anchor.in_call_wrapper) },
    { CONSTANT, EXTRA, "frame::interpreter_frame_sender_sp_offset", "", AT(frame.sender_sp) },
    { CONSTANT, EXTRA, "frame::interpreter_frame_last_sp_offset", "", AT(frame.last_sp) },
    { CONSTANT, EXTRA, "frame::entry_frame_call_wrapper_offset", "", AT(frame.call_wrapper) },
    { WORD, EXTRA, "JavaThread", "_threadObj", AT(thread.object) },
    { WORD, EXTRA, "JavaThread", "_vthread", AT(thread.mounted) },
    { FIELD, EXTRA, "JavaThread", "_current_pending_monitor", AT(thread.entering) },
    { FIELD, EXTRA, "Thread", "_current_pending_monitor", AT(thread.entering) },
    { FIELD, EXTRA, "JavaThread", "_current_waiting_monitor", AT(thread.waiting) },
    { FIELD, EXTRA, "Thread", "_current_waiting_monitor", AT(thread.waiting) },
    { WORD, EXTRA, "ObjectMonitor", "_object", AT(monitor.object) },
    { WORD, EXTRA, "ObjectMonitor", "_owner", AT(monitor.owner) },
    { WORD, EXTRA, "OopHandle", "_obj", AT(handle) },
    { STATIC, EXTRA, "Universe", "_narrow_oop._base", AT(narrow_objects.base) },
    { STATIC, EXTRA, "CompressedOops", "_narrow_oop._base", AT(narrow_objects.base) },
    { STATIC, EXTRA, "CompressedOops", "_base", AT(narrow_objects.base) },
    { STATIC, EXTRA, "Universe", "_narrow_oop._shift", AT(narrow_objects.shift) },
    { STATIC, EXTRA, "CompressedOops", "_narrow_oop._shift", AT(narrow_objects.shift) },
    { STATIC, EXTRA, "CompressedOops", "_shift", AT(narrow_objects.shift) },
    { STATIC, EXTRA, "Universe", "_narrow_klass._base", AT(narrow_classes.base) },
    { STATIC, EXTRA, "CompressedKlassPointers", "_narrow_klass._base", AT(narrow_classes.base) },
    { STATIC, EXTRA, "CompressedKlassPointers", "_base", AT(narrow_classes.base) },
    { STATIC, EXTRA, "Universe", "_narrow_klass._shift", AT(narrow_classes.shift) },
    { STATIC, EXTRA, "CompressedKlassPointers", "_narrow_klass._shift", AT(narrow_classes.shift) },
    { STATIC, EXTRA, "CompressedKlassPointers", "_shift", AT(narrow_classes.shift) },
    { FIELD, EXTRA, "nmethod", "_comp_level", AT(nmethod.tier) },
    { FIELD, EXTRA, "VirtualSpace", "_high_boundary", AT(heap.reserved_end) },
};

static bool meet(const struct need *need, const struct vm_tables *tables, void *place)
{
    switch (need->kind) {
    case FIELD:
        return vm_tables_field(tables, need->name, need->member, place);
    case WORD:
        return vm_tables_word(tables, need->name, need->member, place);
    case STATIC:
        return vm_tables_static(tables, need->name, need->member, place);
    case SIZE:
        return vm_tables_size(tables, need->name, place);
    default:
        return vm_tables_constant(tables, need->name, place);
    }
}

static enum form form_of(const struct vm_tables *tables)
{
    struct vm_field field;
    if (vm_tables_field(tables, "CodeBlob", "_mutable_data", &field))
        return MOVED;
    return vm_tables_field(tables, "nmethod", "_immutable_data", &field) ? SPLIT : WHOLE;
}

/* Up to JDK 8 HotSpot counted its own versions, and only its text has the JDK's, as "(1.8.0". */
static int release_of(const struct vm_tables *tables)
{
    int release = 0;
    uintptr_t address;
    const char *text = vm_tables_text(tables, "Abstract_VM_Version", "_s_internal_vm_info_string");
    const char *old = text ? strstr(text, "(1.") : NULL;
    if (old && vm_tables_static(tables, "CodeCache", "_heap", &address))
        return old[strlen("(1.")] - '0';
    if (vm_tables_static(tables, "Abstract_VM_Version", "_vm_major_version", &address))
        memory_read(&release, address, sizeof release);
    return release;
}

int hotspot_layout_read(struct hotspot_layout *layout, const struct vm_tables *tables,
                        struct error *error)
{
    *layout = (struct hotspot_layout){ .version = release_of(tables), .frame = usual_frame_slots };
    if (!layout->version)
        return error_set(error, ENOTSUP, "it does not give its version");
    if (layout->version < OLDEST_RELEASE)
        return error_set(error, ENOTSUP, "it is JDK %d, and flyrec needs %d or later",
                         layout->version, OLDEST_RELEASE);
    const struct need *end = needs + COUNT_OF(needs);
    enum form form = form_of(tables);
    bool is_met = false;
    for (const struct need *need = needs; need < end; need++) {
        if (need->forms != EXTRA && !(need->forms & form))
            continue;
        is_met = is_met || meet(need, tables, (char *)layout + need->place);
        if (need + 1 < end && need[1].place == need->place)
            continue;
        if (!is_met && need->forms != EXTRA)
            return error_set(error, ENOTSUP, "it is JDK %d, which does not describe %s%s%s",
                             layout->version, need->name, *need->member ? "::" : "", need->member);
        is_met = false;
    }
    return 0;
}
