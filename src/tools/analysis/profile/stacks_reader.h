/* Reads the stacks of one chunk as named frames: with those that were inlined, and less those that
 * a filter removes. */
#pragma once

#include "tools/analysis/profile/expander.h"
#include "tools/analysis/profile/selection.h"

/* Set the first group, and zero the rest. It must not move once it has read. */
struct stack_reader {
    struct function_list *functions;
    const struct selection *selection; /* For its filter. */
    bool marks_gaps;     /* With a root "[truncated]", or a lone "[no stack]" or "[filtered]". */
    struct lines *lines; /* The input's. */
    uint32_t max_depth;  /* With its mark, unless it is 0. A deeper stack is truncated. */

    struct buffer frames; /* Of the last stack read: struct stack_frame, leaf first. */
    bool truncated;

    const struct jfr_type *type; /* Of the stacks that the finder is ready for. */
    bool is_ready;
    struct jfr_stack_fields fields;
    struct function_finder finder;
    bool expands;
    struct expander expander;
    struct buffer named;
};

/* `field` is the event's that refers to the stack, or NULL. False when out of memory. */
bool stack_reader_read(struct stack_reader *reader, struct jfr_chunk *chunk,
                       const struct jfr_field *field, struct jfr_value stack);
void stack_reader_free(struct stack_reader *reader);
