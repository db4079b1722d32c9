/* Writes the selected events of any recordings as one, with what readers need to make sense of
 * them. */
#pragma once

#include "tools/analysis/profile/selection.h"
#include "tools/analysis/rewrite/rewrite.h"

/* Set the first group, and zero the rest. */
struct excerpt {
    const struct selection *selection; /* Prepared. */
    const struct jfr_note_type *note_type;
    const struct jfr_note *notes; /* For the first chunk. */
    size_t note_count;

    _Atomic size_t selected_events;
};

int rewrite_excerpt(struct excerpt *excerpt, struct input *input, const char *path,
                    struct error *error);
int rewrite_excerpt_to_output(struct excerpt *excerpt, struct input *input, struct output *output,
                              struct error *error);
