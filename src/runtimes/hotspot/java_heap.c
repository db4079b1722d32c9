#include "runtimes/hotspot/java_heap.h"

#include "base/utf8.h"
#include "runtimes/hotspot/vm_copy.h"

static bool flag(uintptr_t address)
{
    return vm_variable(address, sizeof(bool));
}

/* The count is odd during a safepoint. */
bool java_heap_open(heap_epoch *epoch)
{
    *epoch = (heap_epoch)vm_variable(vm_symbols()->safepoints, sizeof *epoch);
    return vm_symbols()->safepoints && *epoch % 2 == 0;
}

bool java_heap_held_still(heap_epoch epoch)
{
    return vm_variable(vm_symbols()->safepoints, sizeof epoch) == epoch;
}

static uintptr_t forwarded(uintptr_t object)
{
    enum { IS_FORWARDED = 3, TAG_BITS = 7 };
    uintptr_t mark = flag(vm_symbols()->flag.shenandoah) ? vm_copy(object, VM_WORD) : 0;
    return (mark & IS_FORWARDED) == IS_FORWARDED ? mark & ~(uintptr_t)TAG_BITS : object;
}

static uintptr_t from_wide(uintptr_t reference)
{
    const struct vm_symbols *vm = vm_symbols();
    uintptr_t bad = vm_variable(vm->colours.bad, sizeof bad);
    if (reference & (bad | vm_variable(vm->colours.old_bad, sizeof bad)))
        return 0;
    return bad ? reference >> vm_variable(vm->colours.shift, sizeof(size_t)) : forwarded(reference);
}

static uintptr_t widen(uintptr_t narrow, struct narrow_pointers form)
{
    return narrow && form.shift ? vm_variable(form.base, sizeof narrow) +
                                      (narrow << vm_variable(form.shift, sizeof(int)))
                                : 0;
}

uintptr_t java_root(uintptr_t holder, struct vm_field field)
{
    uintptr_t word = field.size ? vm_copy(holder, field) : 0;
    return from_wide(hotspot.handle.size ? vm_copy(word, VM_WORD) : word);
}

uintptr_t java_number(uintptr_t object, uintptr_t field, uint32_t size)
{
    uint32_t offset = (uint32_t)vm_variable(field, sizeof(int));
    return offset ? vm_copy(object, (struct vm_field){ offset, size }) : 0;
}

uintptr_t java_reference(uintptr_t object, uintptr_t field)
{
    if (!flag(vm_symbols()->flag.narrow_objects))
        return from_wide(java_number(object, field, sizeof(uintptr_t)));
    return forwarded(widen(java_number(object, field, sizeof(uint32_t)), hotspot.narrow_objects));
}

/* Only a JavaThread's object leads back to it. */
uintptr_t java_thread_object(const struct java_thread *thread)
{
    uintptr_t object = java_root(thread->address, hotspot.thread.object);
    return java_number(object, vm_symbols()->thread.owner, sizeof(uint64_t)) == thread->address
               ? object
               : 0;
}

enum header_size { COMPACT = 8, NARROW = 12, WIDE = 16 };

static enum header_size header_size(void)
{
    const struct vm_symbols *vm = vm_symbols();
    if (flag(vm->flag.compact_headers))
        return COMPACT;
    return vm->flag.narrow_classes && !flag(vm->flag.narrow_classes) ? WIDE : NARROW;
}

/* Returns false if there is no room for it. */
static bool add_character(struct java_label *label, uint32_t code)
{
    char bytes[4];
    size_t size = utf8_put(bytes, code);
    if (label->name_size + size > sizeof label->name)
        return false;
    for (size_t i = 0; i < size; i++)
        label->name[label->name_size++] = bytes[i];
    return true;
}

static bool is_surrogate(uint32_t unit, uint32_t first)
{
    return unit - first < 0x400;
}

static void add_utf16(struct java_label *label, const uint16_t *units, size_t count)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, REPLACEMENT = 0xfffd };
    for (size_t i = 0; i < count; i++) {
        uint32_t code = units[i];
        if (is_surrogate(code, HIGH) && i + 1 < count && is_surrogate(units[i + 1], LOW))
            code = 0x10000 + ((code - HIGH) << 10) + (units[++i] - LOW);
        else if (is_surrogate(code, HIGH) || is_surrogate(code, LOW))
            code = REPLACEMENT;
        if (!add_character(label, code))
            return;
    }
}

/* An array's length follows its header. Up to JDK 22 its bytes begin on a whole word. */
bool java_read_string(uintptr_t string, struct java_label *label)
{
    uint32_t header = header_size();
    uintptr_t array = java_reference(string, vm_symbols()->string.bytes);
    uintptr_t start = array + header + sizeof(int);
    uint16_t units[JAVA_NAME_SIZE] = { 0 };
    size_t size = vm_copy(array, (struct vm_field){ header, sizeof(int) });
    size = MIN(size, sizeof units);
    if (!array || !memory_read(units, hotspot.version > 22 ? start : ALIGN_UP(start, 8), size))
        return false;
    if (java_number(string, vm_symbols()->string.coder, 1))
        add_utf16(label, units, size / sizeof *units);
    else
        for (size_t i = 0; i < size && add_character(label, ((const uint8_t *)units)[i]); i++)
            continue;
    return true;
}

static uintptr_t class_of(uintptr_t object)
{
    enum { COMPACT_CLASS_SHIFT = 42 };
    uint32_t header = header_size();
    if (header == COMPACT)
        return widen(vm_copy(object, VM_WORD) >> COMPACT_CLASS_SHIFT, hotspot.narrow_classes);
    uintptr_t word = vm_copy(object, (struct vm_field){ COMPACT, header - COMPACT });
    return header == WIDE ? word : widen(word, hotspot.narrow_classes);
}

bool java_read_class_name(uintptr_t object, struct java_label *label)
{
    uintptr_t symbol = vm_copy(class_of(object), hotspot.pool.class_name);
    size_t size = vm_copy(symbol, hotspot.pool.symbol_length);
    label->name_size = (uint16_t)MIN(size, sizeof label->name - 1);
    return size &&
           memory_read(label->name, symbol + hotspot.pool.symbol_body.offset, label->name_size);
}
