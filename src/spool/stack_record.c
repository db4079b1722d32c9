#include "spool/stack_record.h"

#include "spool/records.h"

void stack_record_make(struct buffer *record, const struct stack_trimming *trimming,
                       const raw_frame *frames, uint32_t count, bool is_truncated,
                       const struct frame_notes *notes)
{
    size_t filter_size = trimming->is_untrimmed ? 0 : strlen(trimming->filter);
    struct stack_record head = { .head.kind = RECORD_STACK,
                                 .frame_count = (uint16_t)count,
                                 .skip = trimming->skip,
                                 .filter_size = (uint16_t)filter_size,
                                 .depth = trimming->depth & 0x3fff,
                                 .truncated = is_truncated,
                                 .untrimmed = trimming->is_untrimmed };
    size_t key_size = stack_record_key_size(&head);
    size_t notes_size = (size_t)(notes->next - notes->start);
    head.head.size = (ALIGN_UP(key_size, 8) + notes_size) & 0xffffff;
    buffer_clear(record);
    buffer_add(record, &head, sizeof head);
    buffer_add(record, frames, count * sizeof *frames);
    buffer_add(record, trimming->filter, filter_size);
    buffer_add(record, &(uint64_t){ 0 }, -key_size % 8);
    buffer_add(record, notes->start, notes_size);
    if (record->failed)
        buffer_clear(record);
}
