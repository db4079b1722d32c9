#include "tools/analysis/rewrite/native_image.h"

#include "base/text.h"
#include "tools/analysis/lines/chunk_modules.h"

/* Each of its frames has this type, which no other producer knows. */
#define AOT_FRAME "AOT compiled"

bool native_image_wrote_chunk(struct jfr_chunk *chunk)
{
    const struct jfr_type *type = jfr_type_named(&chunk->types, "jdk.types.FrameType");
    /* Our own chunks are spared the indexing of their constants. */
    size_t count = type && !chunk_has_modules(chunk) ? jfr_pool_of(chunk, type)->count : 0;
    struct buffer scratch = { 0 };
    bool found = false;
    for (size_t i = 0; i < count && !found; i++)
        found = jfr_text_is(
            jfr_string_start(jfr_constant_at(chunk, type, i), sizeof AOT_FRAME, &scratch),
            AOT_FRAME);
    buffer_free(&scratch);
    return found;
}

bool native_image_wrote_file(const struct input *file)
{
    struct jfr_file mapped;
    struct jfr_span span = { 0 };
    struct jfr_chunk chunk;
    struct error error;
    bool found = false;
    if (!input_map(INPUT_PARTS(file), &mapped, &error) && jfr_next_span(&mapped, &span) &&
        !jfr_chunk_open(&chunk, &mapped, span, &error)) {
        found = native_image_wrote_chunk(&chunk);
        jfr_chunk_close(&chunk);
    }
    jfr_file_close(&mapped);
    return found;
}

bool native_image_is_commit(const char *method, int32_t line)
{
    return line <= 0 && text_equal(method, "commit");
}

const char *native_image_rename(struct jfr_text symbol)
{
    static const struct {
        const char *stand_in, *name;
    } methods[] = {
        { "waitSubst", "wait" },           { "notifySubst", "notify" },
        { "notifyAllSubst", "notifyAll" }, { "getClassSubst", "getClass" },
        { "hashCodeSubst", "hashCode" },
    };
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (jfr_text_is(symbol, methods[i].stand_in))
            return methods[i].name;
    return NULL;
}
