#include "scribe/constants.h"

#include "base/text.h"
#include "frames/runtime_root.h"
#include "jfr/class_name.h"
#include "jfr/encode.h"
#include "jfr/metadata.h"
#include "unwind/code_index.h"

/* Marks a stack's entry as done, since its key may be 0. */
#define STACK_KNOWN (UINT64_C(1) << 32)

static struct buffer *define(struct constants *constants, unsigned pool, uint64_t key)
{
    constants->pools[pool].count++;
    jfr_add_varint(&constants->pools[pool].entries, key);
    return &constants->pools[pool].entries;
}

static uint32_t new_key(struct constants *constants, enum key_space space)
{
    constants->last_key[space] = constants->last_key[space] % INT32_MAX + 1;
    return constants->last_key[space];
}

static struct dict_entry *intern(struct constants *constants, struct dict *dict, const void *key,
                                 size_t size)
{
    struct dict_entry *entry = dict_intern(dict, key, size);
    constants->failed |= !entry;
    return entry;
}

/* Some readers know frame types only by these keys. */
static void define_fixed_pools(struct constants *constants)
{
    static const char *const frame_types[] = { "Interpreted", "JIT compiled", "Inlined",
                                               "Native",      "C++",          "Kernel" };
    for (size_t key = 0; key < COUNT_OF(frame_types); key++)
        jfr_add_text(define(constants, POOL_FRAME_TYPES, key), frame_types[key]);
    static const char *const states[] = { [SAMPLE_RUNNABLE] = "STATE_RUNNABLE",
                                          [SAMPLE_THROTTLED] = "STATE_THROTTLED",
                                          [SAMPLE_SLEEPING] = "STATE_SLEEPING",
                                          [SAMPLE_UNINTERRUPTIBLE] = "STATE_UNINTERRUPTIBLE",
                                          [SAMPLE_STOPPED] = "STATE_STOPPED" };
    for (size_t key = SAMPLE_RUNNABLE; key < COUNT_OF(states); key++)
        jfr_add_text(define(constants, POOL_THREAD_STATES, key), states[key]);
}

static void forget_stacks(struct constants *constants)
{
    dict_free(&constants->symbols);
    dict_free(&constants->packages);
    dict_free(&constants->classes);
    constants->native_loader = 0;
    dict_free(&constants->stacks);
    map_free(&constants->modules);
    buffer_free(&constants->new_modules);
    buffer_free(&constants->class_name);
    frame_names_forget(&constants->names);
    for (size_t i = 0; i < POOL_COUNT; i++)
        buffer_free(&constants->pools[i].entries);
}

void constants_reset(struct constants *constants)
{
    static const uint32_t pool_types[POOL_COUNT] = {
        [KEYS_THREAD] = JFR_THREAD,
        [KEYS_SYMBOL] = JFR_SYMBOL,
        [KEYS_CLASS] = JFR_CLASS,
        [KEYS_METHOD] = JFR_METHOD,
        [KEYS_STACK] = JFR_STACK_TRACE,
        [POOL_FRAME_TYPES] = JFR_FRAME_TYPE,
        [POOL_THREAD_STATES] = JFR_THREAD_STATE,
        [POOL_PACKAGES] = JFR_PACKAGE,
        [POOL_LOADERS] = JFR_CLASS_LOADER,
        [POOL_OLD_OBJECTS] = JFR_OLD_OBJECT,
    };
    forget_stacks(constants);
    dict_free(&constants->earlier_threads);
    constants->earlier_threads = constants->threads;
    constants->threads = (struct dict){ 0 };
    map_free(&constants->thread_entries);
    memset(constants->spans, 0, sizeof constants->spans);
    java_names_age(&constants->java_names);
    constants->failed = false;
    for (size_t i = 0; i < POOL_COUNT; i++)
        constants->pools[i] = (struct jfr_pool_writer){ .type = pool_types[i] };
    define_fixed_pools(constants);
}

/* A key of `threads`. It ends after `thread`, or after Java's name. */
struct thread_names {
    struct thread_label thread;
    struct java_label java;
};

/* As in the JDK's files, a virtual thread has no name or id of the kernel's. */
static void define_thread(struct constants *constants, uint64_t key, const struct dict_entry *entry,
                          uint64_t trace_key, uint64_t span_key)
{
    const struct thread_label *thread = (const void *)entry->key;
    const struct java_label *java =
        entry->size > sizeof *thread ? (const void *)(thread + 1) : NULL;
    struct buffer *out = define(constants, KEYS_THREAD, key);
    jfr_add_string(out, thread->tid ? thread->name : NULL,
                   strnlen(thread->name, sizeof thread->name));
    jfr_add_varint(out, thread->tid);
    jfr_add_string(out, java ? java->name : NULL, java ? java->name_size : 0);
    jfr_add_varint(out, java ? java->id : 0);
    jfr_add_varint(out, constants->pid);
    buffer_add_byte(out, !thread->tid);
    jfr_add_varint(out, trace_key);
    jfr_add_varint(out, span_key);
}

static uint32_t thread_key(struct constants *constants, const struct thread_label *thread,
                           const struct java_label *java)
{
    struct thread_names key;
    key.thread = *thread;
    size_t size = sizeof *thread;
    if (java) {
        key.java = *java;
        atomic_signal_fence(memory_order_seq_cst); /* Check the copy, not the spool. */
        key.java.name_size = MIN(key.java.name_size, JAVA_NAME_SIZE);
        size += offsetof(struct java_label, name) + key.java.name_size;
    }
    struct dict_entry *entry =
        !key.thread.tid && !java ? NULL : intern(constants, &constants->threads, &key, size);
    if (!entry || entry->value)
        return entry ? (uint32_t)entry->value : 0;

    const struct dict_entry *earlier = dict_find(&constants->earlier_threads, &key, size);
    entry->value = earlier ? earlier->value : new_key(constants, KEYS_THREAD);
    constants->failed |= !map_put(&constants->thread_entries, entry->value, (uintptr_t)entry);
    define_thread(constants, entry->value, entry, 0, 0);
    return (uint32_t)entry->value;
}

static uint64_t define_id(struct constants *constants, const uint8_t *id, size_t size)
{
    char text[ID_TEXT_SIZE];
    if (!*trace_id_format(id, size, text))
        return 0;
    uint64_t key = new_key(constants, KEYS_SYMBOL);
    jfr_add_string(define(constants, KEYS_SYMBOL, key), text, 2 * size);
    return key;
}

uint32_t constants_thread_in_span(struct constants *constants, uint32_t thread,
                                  const struct trace_context *context)
{
    const struct dict_entry *names = (const void *)map_get(&constants->thread_entries, thread);
    if (!names)
        return thread;
    struct recent_span *recent =
        &constants->spans[hash_pair(thread, hash_bytes(context, sizeof *context)) % RECENT_SPANS];
    if (recent->thread != thread || memcmp(&recent->context, context, sizeof *context) != 0) {
        *recent = (struct recent_span){ *context, thread, new_key(constants, KEYS_THREAD) };
        uint64_t trace_key = define_id(constants, context->trace_id, TRACE_ID_BYTES);
        define_thread(constants, recent->key, names, trace_key,
                      define_id(constants, context->span_id, SPAN_ID_BYTES));
    }
    return recent->key;
}

uint32_t constants_java_thread(struct constants *constants, const struct thread_label *thread,
                               const struct java_label *java)
{
    if (!thread->tid)
        return 0;
    if (java)
        java_names_put(&constants->java_names, thread->tid, java);
    else
        java = java_names_find(&constants->java_names, thread->tid);
    return thread_key(constants, thread, java);
}

uint32_t constants_virtual_thread(struct constants *constants, const struct java_label *java)
{
    return thread_key(constants, &(struct thread_label){ 0 }, java);
}

uint32_t constants_thread(struct constants *constants, const struct thread_label *thread)
{
    return constants_java_thread(constants, thread, NULL);
}

static uint64_t symbol_key(struct constants *constants, const char *text)
{
    /* Not every reader takes an empty symbol. */
    text = *text ? text : "?";
    struct dict_entry *entry = intern(constants, &constants->symbols, text, strlen(text));
    if (entry && !entry->value) {
        entry->value = new_key(constants, KEYS_SYMBOL);
        jfr_add_text(define(constants, KEYS_SYMBOL, entry->value), text);
    }
    return entry ? entry->value : 0;
}

static void define_numbers(struct constants *constants, enum key_space space,
                           struct dict_entry *entry, const uint64_t *fields, size_t count)
{
    entry->value = new_key(constants, space);
    struct buffer *out = define(constants, space, entry->value);
    for (size_t i = 0; i < count; i++)
        jfr_add_varint(out, fields[i]);
}

/* Mission Control groups and colours frames by it, and takes the rest of the name for the class. A
 * slash before a digit belongs to the name of a hidden class. */
static uint64_t package_key(struct constants *constants, const char *class_name)
{
    const char *end = class_name;
    for (const char *at = class_name; (at = strchr(at, '/')) && at[1] && !text_is_digit(at[1]);
         at++)
        end = at;
    if (end == class_name)
        return 0;
    struct dict_entry *entry =
        intern(constants, &constants->packages, class_name, (size_t)(end - class_name));
    if (entry && !entry->value) {
        uint64_t name = symbol_key(constants, entry->key);
        entry->value = new_key(constants, KEYS_CLASS);
        jfr_add_varint(define(constants, POOL_PACKAGES, entry->value), name);
    }
    return entry ? entry->value : 0;
}

/* The JDK's views take a frame for the application's only if its class has a loader. */
static uint64_t native_loader_key(struct constants *constants)
{
    if (!constants->native_loader) {
        uint64_t name = symbol_key(constants, "native");
        constants->native_loader = new_key(constants, KEYS_CLASS);
        struct buffer *out = define(constants, POOL_LOADERS, constants->native_loader);
        jfr_add_varint(out, 0);
        jfr_add_varint(out, name);
    }
    return constants->native_loader;
}

enum class_kind { CLASS_PLAIN, CLASS_ARRAY, CLASS_OF_NATIVE_FRAME };

static uint64_t class_key(struct constants *constants, const char *name, enum class_kind kind)
{
    bool is_array = kind == CLASS_ARRAY;
    struct buffer *spelt = &constants->class_name;
    buffer_clear(spelt);
    if (is_array)
        buffer_add_text(spelt, name);
    else
        jfr_add_class_name(spelt, name, strlen(name));
    name = buffer_text(spelt);
    constants->failed |= spelt->failed;
    struct dict_entry *entry = intern(constants, &constants->classes, name, strlen(name));
    if (entry && !entry->value) {
        uint64_t package = is_array ? 0 : package_key(constants, name);
        uint64_t loader = kind == CLASS_OF_NATIVE_FRAME ? native_loader_key(constants) : 0;
        const uint64_t fields[] = { loader, symbol_key(constants, name), package, 0 };
        define_numbers(constants, KEYS_CLASS, entry, fields, COUNT_OF(fields));
    }
    return entry ? entry->value : 0;
}

static uint64_t method_key(struct constants *constants, const struct known_frame *frame)
{
    struct dict_entry *method = frame->method;
    if (!method->value) {
        const char *descriptor = method_name(method) + strlen(method_name(method)) + 1;
        uint64_t fields[5] = { class_key(constants, method->key,
                                         *descriptor ? CLASS_PLAIN : CLASS_OF_NATIVE_FRAME) };
        fields[1] = symbol_key(constants, method_name(method));
        fields[2] = symbol_key(constants, *descriptor ? descriptor : "()V");
        fields[3] = frame->may_be_inlined ? JFR_MODIFIER_NATIVE : 0;
        define_numbers(constants, KEYS_METHOD, method, fields, COUNT_OF(fields));
    }
    return method->value;
}

uint32_t constants_class(struct constants *constants, const char *name, size_t room)
{
    char copy[JAVA_NAME_SIZE + 1] = "";
    memcpy(copy, name, MIN(room, JAVA_NAME_SIZE));
    enum class_kind kind = jfr_class_is_array(copy, strlen(copy)) ? CLASS_ARRAY : CLASS_PLAIN;
    return copy[0] ? (uint32_t)class_key(constants, copy, kind) : 0;
}

uint32_t constants_old_object(struct constants *constants, uint64_t address, uint32_t class_key)
{
    uint32_t key = new_key(constants, KEYS_CLASS);
    struct buffer *out = define(constants, POOL_OLD_OBJECTS, key);
    jfr_add_varint(out, address);
    jfr_add_varint(out, class_key);
    jfr_add_text(out, NULL);
    jfr_add_varint(out, 0);
    return key;
}

void constants_use_module(struct constants *constants, unsigned id)
{
    if (map_get(&constants->modules, id) || !catalog_module(constants->names.catalog, id))
        return;
    uint16_t narrow = (uint16_t)id;
    buffer_add(&constants->new_modules, &narrow, sizeof narrow);
    constants->failed |= !map_put(&constants->modules, id, 1) || constants->new_modules.failed;
}

static struct trim_rule rule_of(const struct stack_record *stack)
{
    if (stack->untrimmed)
        return (struct trim_rule){ .depth = stack->depth };
    const char *filter = (const char *)(stack->frames + stack->frame_count);
    return (struct trim_rule){
        .skip = stack->skip,
        .depth = stack->depth,
        .filter = filter,
        .filter_size = stack->filter_size,
        .drops_allocators = stack->head.type == STACK_OF_ALLOCATION,
    };
}

static uint32_t define_stack(struct constants *constants, const struct stack_record *stack,
                             bool *is_final)
{
    size_t count;
    struct named_frame *frames = frame_names_of(&constants->names, stack, &count, is_final);
    if (!frames) {
        constants->failed = true;
        return 0;
    }
    const struct named_frame *outermost = count ? &frames[count - 1] : NULL;
    bool truncated = stack->truncated &&
                     !(outermost && runtime_root_is(outermost->class_name, outermost->method));
    struct trim_rule rule = rule_of(stack);
    count = trim_stack(frames, count, &rule, &truncated);
    if (!count)
        return 0;

    uint32_t key = new_key(constants, KEYS_STACK);
    struct buffer *out = define(constants, KEYS_STACK, key);
    buffer_add_byte(out, truncated);
    jfr_add_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        unsigned module;
        const struct known_frame *known =
            frame_names_recall(&constants->names, &frames[i], &module);
        constants_use_module(constants, module);
        jfr_add_varint(out, method_key(constants, known));
        jfr_add_varint(out, (uint32_t)known->line);
        jfr_add_varint(out, known->bytecode_index);
        jfr_add_varint(out, known->type);
    }
    return key;
}

uint32_t constants_stack(struct constants *constants, const struct stack_record *stack)
{
    struct dict_entry *entry =
        intern(constants, &constants->stacks, stack, stack_record_key_size(stack));
    if (!entry)
        return 0;
    /* A stack with a bare address is worked out again whenever the registry has changed. */
    uint64_t known = entry->value & ~(uint64_t)UINT32_MAX;
    uint32_t changes = constants->names.code ? constants->names.code->changes : 0;
    uint64_t known_for_now = STACK_KNOWN | (uint64_t)(changes | 1U << 30) << 33;
    if (known != STACK_KNOWN && known != known_for_now) {
        bool is_final = true;
        uint32_t key = define_stack(constants, stack, &is_final);
        entry->value = (is_final ? STACK_KNOWN : known_for_now) | key;
    }
    return (uint32_t)entry->value;
}

size_t constants_footprint(const struct constants *constants)
{
    return dict_footprint(&constants->threads) + dict_footprint(&constants->symbols) +
           dict_footprint(&constants->stacks) + frame_names_footprint(&constants->names);
}

void constants_free(struct constants *constants)
{
    forget_stacks(constants);
    java_names_free(&constants->java_names);
    dict_free(&constants->threads);
    map_free(&constants->thread_entries);
    dict_free(&constants->earlier_threads);
}
