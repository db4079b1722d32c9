#include "tools/remote/spool_stacks.h"

#include "spool/last_sample.h"
#include "spool/records.h"
#include "unwind/code_index.h"

uint64_t spool_stacks_find(struct spool_stacks *stacks, int tid)
{
    return spool_last_sample(stacks->spool, tid, &stacks->record, NULL);
}

static raw_frame name_late(struct code_index *code, raw_frame frame, struct frame_notes *notes)
{
    const struct code_blob *blob = code ? code_index_find(code, frame_address(frame)) : NULL;
    struct frame_description descriptions[2];
    if (!blob)
        return frame;
    code_blob_frames(blob, descriptions);
    raw_frame noted = frame_of_note(descriptions);
    frame_notes_add(notes, noted, descriptions, NULL, 0);
    return noted | (frame & FRAME_INTERRUPTED);
}

void spool_stacks_take(struct spool_stacks *stacks, struct thread_stack *stack,
                       struct stack_room *room)
{
    const struct stack_record *record = BUFFER_ITEMS(&stacks->record, struct stack_record);
    uint32_t count = MIN(record->frame_count, MAX_STACK_DEPTH);
    catalog_update(&stacks->catalog, stacks->spool, NULL);
    stack->notes = frame_notes_in(room->note_bytes, sizeof room->note_bytes);
    for (uint32_t i = 0; i < count; i++) {
        raw_frame frame = record->frames[i];
        room->frames[i] = frame_module(frame) ? frame | frame_make(SPOOLED_MODULES, 0)
                                              : name_late(stacks->code, frame, &stack->notes);
    }
    stack->frames = room->frames;
    stack->walk = (struct walk_result){ count, record->truncated || count < record->frame_count
                                                   ? WALK_TOO_DEEP
                                                   : WALK_ROOT };
}

void spool_stacks_free(struct spool_stacks *stacks)
{
    catalog_free(&stacks->catalog);
    buffer_free(&stacks->record);
}
