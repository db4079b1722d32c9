#include "settings/jfc_xml.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/sys.h"
#include "base/text.h"

#include <errno.h>
#include <expat.h>
#include <sys/random.h>

enum { MAX_DEPTH = 32 };

struct builder {
    XML_Parser parser;
    struct jfc_file *file;
    struct arena *arena;
    struct jfc_element *open;   /* Innermost. */
    struct jfc_element *closed; /* The last child of `open` so far. */
    struct jfc_element *newest;
    struct buffer text;
    unsigned depth;
    unsigned skipped_lines;
    int failure;
    struct error *error;
};

void *const jfc_expat_stderr = NULL;

char *jfc_expat_getenv(const char *name)
{
    (void)name;
    return NULL;
}

/* For the salt of its hash tables. */
void jfc_expat_random(void *bytes, size_t size)
{
    sys_call(SYS_getrandom, bytes, size, GRND_NONBLOCK);
}

static unsigned current_line(const struct builder *builder)
{
    return builder->skipped_lines + (unsigned)XML_GetCurrentLineNumber(builder->parser);
}

static void refuse(struct builder *builder, const char *cause)
{
    builder->failure = jfc_fail(builder->error, builder->file, current_line(builder), "%s", cause);
    XML_StopParser(builder->parser, XML_FALSE);
}

static void run_out_of_memory(struct builder *builder)
{
    builder->failure = error_set(builder->error, ENOMEM, "out of memory");
    XML_StopParser(builder->parser, XML_FALSE);
}

static const char *copy_trimmed(struct arena *arena, const char *text)
{
    text = text_skip_blanks(text);
    size_t size = strlen(text);
    while (size && text_is_blank(text[size - 1]))
        size--;
    return arena_copy(arena, text, size);
}

static struct jfc_element *new_element(struct arena *arena, const char *tag,
                                       const char **attributes)
{
    size_t count = 0;
    while (attributes[count])
        count++;
    struct jfc_element *element = arena_alloc(arena, sizeof *element);
    if (!element)
        return NULL;
    element->text = "";
    element->tag = arena_copy_text(arena, tag);
    element->attributes = arena_alloc(arena, (count + 1) * sizeof *attributes);
    if (!element->tag || !element->attributes)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        element->attributes[i] = copy_trimmed(arena, attributes[i]);
        if (!element->attributes[i])
            return NULL;
    }
    return element;
}

static void on_start(void *context, const char *tag, const char **attributes)
{
    struct builder *builder = context;
    if (++builder->depth > MAX_DEPTH) {
        refuse(builder, "elements are nested more than 32 deep");
        return;
    }
    struct jfc_element *element = new_element(builder->arena, tag, attributes);
    if (!element) {
        run_out_of_memory(builder);
        return;
    }
    element->line = current_line(builder);
    element->parent = builder->open;
    if (builder->closed)
        builder->closed->next_sibling = element;
    else if (builder->open)
        builder->open->first_child = element;
    *(builder->newest ? &builder->newest->following : &builder->file->root) = element;
    builder->open = builder->newest = element;
    builder->closed = NULL;
    buffer_clear(&builder->text);
}

static void on_text(void *context, const char *text, int size)
{
    struct builder *builder = context;
    if (!builder->closed)
        buffer_add(&builder->text, text, (size_t)size);
}

static void on_end(void *context, const char *tag)
{
    (void)tag;
    struct builder *builder = context;
    if (builder->failure) /* After a stop, expat still reports the end of an empty element. */
        return;
    struct jfc_element *element = builder->open;
    if (!element->first_child)
        element->text = copy_trimmed(builder->arena, buffer_text(&builder->text));
    if (!element->text || builder->text.failed)
        run_out_of_memory(builder);
    builder->closed = element;
    builder->open = element->parent;
    builder->depth--;
}

static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    refuse(context, "a .jfc file may not have a DOCTYPE");
}

/* Editors change a file's encoding without updating its declaration, so the encoding that the bytes
 * show takes precedence. */
static const char *evident_encoding(const char *bytes, size_t size)
{
    if (size < 3)
        return NULL;
    if (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2) || !bytes[0] || !bytes[1])
        return "UTF-16";
    return memcmp(bytes, "\xef\xbb\xbf", 3) ? NULL : "UTF-8";
}

int jfc_xml_parse(struct jfc_file *file, const char *bytes, size_t size, struct arena *arena,
                  struct error *error)
{
    static const XML_Memory_Handling_Suite memory = { heap_alloc, heap_resize, heap_free };
    const char *encoding = evident_encoding(bytes, size);
    XML_Parser parser = XML_ParserCreate_MM(encoding, &memory, NULL);
    if (!parser)
        return error_set(error, ENOMEM, "out of memory");
    struct builder builder = { parser, file, arena, .error = error };
    /* XML allows nothing before its declaration, but pasted text often starts with a blank line. */
    for (; !encoding && size && text_is_blank(*bytes); size--)
        builder.skipped_lines += *bytes++ == '\n';

    /* Left to itself, expat asks libc for entropy, and libc aborts where a sandbox gives none. */
    XML_SetHashSalt(parser, clock_monotonic_ns() ^ (uintptr_t)parser);
    XML_SetUserData(parser, &builder);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    if (XML_Parse(parser, bytes, (int)size, XML_TRUE) != XML_STATUS_OK && !builder.failure) {
        enum XML_Error cause = XML_GetErrorCode(parser);
        builder.failure =
            cause == XML_ERROR_NO_MEMORY
                ? error_set(error, ENOMEM, "out of memory")
                : jfc_fail(error, file, current_line(&builder),
                           "%s; a .jfc file is XML, in UTF-8 or UTF-16", XML_ErrorString(cause));
    }
    XML_ParserFree(parser);
    buffer_free(&builder.text);
    return builder.failure;
}

const char *jfc_attribute(const struct jfc_element *element, const char *name)
{
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (text_equal(pair[0], name))
            return pair[1];
    return NULL;
}

const char *jfc_attribute_or_empty(const struct jfc_element *element, const char *name)
{
    const char *value = jfc_attribute(element, name);
    return value ? value : "";
}

bool jfc_is(const struct jfc_element *element, const char *tag)
{
    return element && text_equal(element->tag, tag);
}
