#include "base/dict.h"
#include "base/text.h"
#include "tools/analysis/print/print.h"
#include "tools/analysis/text/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The JDK's own types take 200 kB. Metadata shares its strings, so a small file can ask for more.
 */
enum { MAX_LISTING_BYTES = 32 * MIB, MOST_MEMBERS = 64 };

struct declaration {
    const char *name;
    int group;
    size_t start, size; /* In the listing's text. */
};

/* The first chunk that has a name declares it. */
struct type_listing {
    const struct event_filter *filter;
    bool with_ids;
    struct dict names;
    struct buffer declarations;
    struct buffer text;
    const struct jfr_types *types; /* Of the present chunk. */
    size_t comment_column;         /* Of the present type. */
};

static bool has_room(const struct type_listing *listing)
{
    return listing->text.size + dict_footprint(&listing->names) <= MAX_LISTING_BYTES;
}

static void add(struct type_listing *listing, const char *text)
{
    if (has_room(listing))
        add_utf8(&listing->text, text, strlen(text));
}

static const char *simple_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static const char *super_of(const struct jfr_type *type)
{
    return jfr_element_text(type->element, "superType");
}

static void end_line(struct type_listing *listing, size_t line_start, uint64_t id)
{
    size_t column = listing->text.size - line_start;
    if (listing->with_ids) {
        add_blanks(&listing->text,
                   column > listing->comment_column ? 2 : listing->comment_column - column);
        buffer_printf(&listing->text, " // id=%" PRId64, (int64_t)id);
    }
    add(listing, "\n");
}

static void add_literal(struct type_listing *listing, const struct jfr_field *member,
                        const char *text)
{
    const char *quote = text && member->type && member->type->kind == JFR_KIND_STRING ? "\"" : "";
    add(listing, quote);
    add(listing, text ? text : "null");
    add(listing, quote);
}

static const char *item_of(const struct jfr_element *annotation, const char *name, unsigned index)
{
    char key[256];
    snprintf(key, sizeof key, "%.200s-%u", name, index);
    return index < MOST_MEMBERS ? jfr_element_text(annotation, key) : NULL;
}

static void add_member(struct type_listing *listing, const struct jfr_element *annotation,
                       const struct jfr_field *member)
{
    if (!member->array) {
        add_literal(listing, member, jfr_element_text(annotation, member->name));
        return;
    }
    bool single = item_of(annotation, member->name, 0) && !item_of(annotation, member->name, 1);
    add(listing, single ? "" : "{");
    const char *item;
    for (unsigned i = 0; (item = item_of(annotation, member->name, i)); i++) {
        add(listing, i ? ", " : "");
        add_literal(listing, member, item);
    }
    add(listing, single ? "" : "}");
}

static void add_annotation(struct type_listing *listing, const struct jfr_element *annotation,
                           const struct jfr_type *type, const char *indent)
{
    size_t line_start = listing->text.size;
    add(listing, indent);
    add(listing, "@");
    add(listing, simple_name(type->name));
    if (!type->field_count) {
        add(listing, "\n");
        return;
    }
    for (uint32_t i = 0; i < MIN(type->field_count, MOST_MEMBERS); i++) {
        add(listing, i ? ", " : "(");
        if (type->field_count > 1 || !text_equal(type->fields[i].name, "value")) {
            add(listing, type->fields[i].name);
            add(listing, "=");
        }
        add_member(listing, annotation, &type->fields[i]);
    }
    add(listing, ")");
    end_line(listing, line_start, type->id);
}

static void add_annotations(struct type_listing *listing, const struct jfr_element *of,
                            const char *indent)
{
    for (uint32_t i = 0; i < of->child_count && has_room(listing); i++) {
        const struct jfr_element *child = &of->children[i];
        const struct jfr_type *type =
            text_equal(child->name, "annotation") ? jfr_element_type(listing->types, child) : NULL;
        if (type && !text_equal(type->name, "jdk.jfr.Name"))
            add_annotation(listing, child, type, indent);
    }
}

static void add_field(struct type_listing *listing, const struct jfr_field *field)
{
    add_annotations(listing, field->element, "  ");
    size_t line_start = listing->text.size;
    const struct jfr_type *shown = field->type;
    if (shown && shown->simple)
        shown = shown->fields[0].type;
    add(listing, "  ");
    add(listing, shown ? simple_name(shown->name) : "<undeclared>");
    add(listing, field->array ? "[] " : " ");
    add(listing, field->name);
    add(listing, ";");
    end_line(listing, line_start, field->type ? field->type->id : 0);
}

static void add_type(struct type_listing *listing, const struct jfr_type *type)
{
    listing->comment_column = strlen(type->name) + 10;
    if (listing->with_ids)
        buffer_printf(&listing->text, "// id: %" PRId64 "\n", (int64_t)type->id);
    if (strchr(type->name, '.')) {
        add(listing, "@Name(\"");
        add(listing, type->name);
        add(listing, "\")\n");
    }
    add_annotations(listing, type->element, "");
    add(listing, "class ");
    add(listing, simple_name(type->name));
    if (super_of(type)) {
        add(listing, " extends ");
        add(listing, super_of(type));
    }
    add(listing, " {\n");
    for (uint32_t i = 0; i < type->field_count && has_room(listing); i++) {
        add(listing, i ? "\n" : "");
        add_field(listing, &type->fields[i]);
    }
    add(listing, "}\n\n");
}

/* Plain types come first, then those of unknown kinds, then these. */
static int group_of(const struct jfr_type *type)
{
    static const char *const supers[] = { "java.lang.annotation.Annotation",
                                          "jdk.jfr.SettingControl", "jdk.jfr.Event" };
    const char *super = super_of(type);
    for (size_t i = 0; super && i < COUNT_OF(supers); i++)
        if (text_equal(super, supers[i]))
            return (int)i + 2;
    return super != NULL;
}

static int list_chunk(struct chunk_job *job)
{
    struct type_listing *listing = job->context;
    const struct event_filter *filter = listing->filter;
    listing->types = &job->chunk.types;
    for (uint32_t i = 0; i < listing->types->count; i++) {
        const struct jfr_type *type = &listing->types->all[i];
        if ((filter->events || filter->categories) &&
            !(type->is_event && event_filter_accepts(filter, listing->types, type)))
            continue;
        struct dict_entry *entry = dict_intern(&listing->names, type->name, strlen(type->name));
        if (entry && !entry->value++) {
            struct declaration declared = { entry->key, group_of(type), listing->text.size, 0 };
            add_type(listing, type);
            declared.size = listing->text.size - declared.start;
            buffer_add(&listing->declarations, &declared, sizeof declared);
        }
        if (!entry || listing->text.failed || listing->declarations.failed)
            return error_set(&job->error, ENOMEM, "out of memory");
        if (!has_room(listing))
            return error_set(&job->error, EFBIG, "the types take more than %d MB to list",
                             MAX_LISTING_BYTES / (int)MIB);
    }
    return 0;
}

static int by_group_and_package(const void *a, const void *b)
{
    const struct declaration *left = a, *right = b;
    ptrdiff_t left_package = simple_name(left->name) - left->name;
    ptrdiff_t right_package = simple_name(right->name) - right->name;
    int order = left->group - right->group;
    if (!order)
        order = memcmp(left->name, right->name, (size_t)MIN(left_package, right_package));
    if (!order)
        order = (int)(left_package - right_package);
    return order ? order : strcmp(left->name, right->name);
}

static int write_listing(struct type_listing *listing, int fd, struct error *error)
{
    struct declaration *all = BUFFER_ITEMS(&listing->declarations, struct declaration);
    size_t count = BUFFER_COUNT(&listing->declarations, struct declaration);
    if (count)
        qsort(all, count, sizeof *all, by_group_and_package);
    struct sink sink = sink_open(fd, NULL, error);
    for (size_t i = 0; i < count && !sink_pause(&sink); i++)
        buffer_add(&sink.out, listing->text.data + all[i].start, all[i].size);
    return sink_close(&sink);
}

int print_metadata(struct input *input, const struct event_filter *filter, bool with_ids, int fd,
                   struct error *error)
{
    struct type_listing listing = { .filter = filter, .with_ids = with_ids };
    int failure = pass_run(input, 1, list_chunk, &listing, error);
    if (!failure)
        failure = write_listing(&listing, fd, error);
    dict_free(&listing.names);
    buffer_free(&listing.declarations);
    buffer_free(&listing.text);
    return failure;
}
