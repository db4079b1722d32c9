/* A stack's frames as a table has them: one for each real call, with the innermost function that
 * was inlined there. Java's inlined methods stay frames of their own, as in the JDK's views. */
#pragma once

#include "tools/analysis/lines/chunk_modules.h"
#include "tools/analysis/profile/selection.h"

struct table_frame {
    struct jfr_frame stored;
    const char *name;    /* NULL unless it replaces the stored one. */
    const char *inlined; /* May be NULL. */
};

/* Set `selection`, and `lines`, which may be NULL; zero the rest. It serves one chunk. */
struct table_frames {
    const struct selection *selection; /* For its filter. */
    struct filter *filter;
    const uint8_t *kept_until; /* The end of the last frame that the filter kept. */
    struct lines *lines;
    bool has_begun, has_modules;
    struct chunk_modules modules;
    struct buffer inlined, method, scratch;
};

/* Its texts last until the next call. False after the last frame. */
bool table_frames_next(struct table_frames *reader, const struct jfr_stack_fields *fields,
                       struct jfr_items *frames, struct table_frame *frame);

void table_frames_free(struct table_frames *reader);
