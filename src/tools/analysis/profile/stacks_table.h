/* Fills a stack table, in which each distinct frame, stack and thread has one number. */
#pragma once

#include "tools/analysis/profile/stacks.h"

/* These give a number + 1, or zero when out of memory. `known` is a map of the chunk's, and
 * `thread` may be NULL. */
uint64_t stack_table_number_stack(struct stack_table *table, const struct stack_reader *reader);
uint64_t stack_table_number_thread(struct stack_table *table, struct map *known,
                                   const struct chunk_thread *thread);

/* The same for the stack at `index` of the field's pool, or for none with SIZE_MAX. It reads that
 * unless `known` has it. */
uint64_t stack_table_number_stack_at(struct stack_table *table, struct stack_reader *reader,
                                     struct map *known, struct jfr_chunk *chunk,
                                     const struct jfr_field *field, size_t index);

/* Likewise for an event's stack. */
uint64_t stack_table_number_stack_of(struct stack_table *table, struct stack_reader *reader,
                                     struct map *known, struct jfr_value event,
                                     const struct jfr_field *field);

/* Takes what those gave. False when out of memory. */
bool stack_table_add_row(struct stack_table *table, uint64_t stack, uint64_t thread,
                         const struct weight *weight);

/* Takes a flyrec.Module. Frames know only a module's name, so if several builds share that, none is
 * claimed. False when out of memory. */
bool stack_table_note_module(struct stack_table *table, struct jfr_value event);
