/* One thread orders the events while another prints them. The printer opens each chunk for itself,
 * when its first event is due, and closes it after the last. */
#include "base/heap.h"
#include "tools/analysis/input/huge_pages.h"
#include "tools/analysis/print/order.h"
#include "tools/analysis/print/printer.h"

#include <errno.h>

enum {
    THREAD_PAYS_FROM = 1 * MIB,
    RELEASE_EVERY = 16, /* Batches. */
    LOOK_AHEAD = 6,     /* Events. */
    MOST_WARNINGS = 40,
};

struct warning {
    size_t part;
    char text[200];
};

struct printing {
    const struct input *input;
    struct printer printer;
    struct printed_chunk *slots[ORDER_SLOTS];
    uint64_t chunks_opened, batches, work, work_limit;
    struct warning warnings[MOST_WARNINGS]; /* They wait, since the other thread warns too. */
    size_t warning_count;
    struct error error;
};

static const struct input_part *part_at(const struct input *input, size_t index)
{
    return &INPUT_PARTS(input)[index];
}

static int open_chunk(struct printing *printing, struct printed_chunk *from,
                      const struct chunk_source *source)
{
    const struct input_part *part = part_at(printing->input, source->part);
    struct error *error = &printing->error;
    int failure = input_map(part, &from->file, error);
    if (failure)
        return failure;
    failure = source->span.offset + source->span.size > from->file.size
                  ? error_set(error, EBADMSG, "%s was cut short while being read", part->name)
                  : jfr_chunk_open(&from->chunk, &from->file, source->span, error);
    if (failure) {
        jfr_file_close(&from->file);
        return failure;
    }
    /* The other thread has shown these. */
    buffer_clear(&from->chunk.warnings);
    from->chunk.warning_count = 0;
    from->chunk.header.start_ns = source->start_ns;
    from->chunk.header.start_ticks = source->start_ticks;
    from->part = source->part;
    from->serial = printing->chunks_opened++;
    from->style =
        (struct value_style){ chunk_zone_seconds(&from->chunk), printing->printer.options->exact };
    return 0;
}

static int open_slot(struct printing *printing, size_t slot, const struct chunk_source *source)
{
    struct printed_chunk *from = heap_alloc(sizeof *from);
    int failure = from ? open_chunk(printing, from, source)
                       : error_set(&printing->error, ENOMEM, "out of memory");
    if (failure) {
        heap_free(from);
        return failure;
    }
    printing->slots[slot] = from;
    from->plans = arena_alloc(&from->arena, (from->chunk.types.count + 1) * sizeof(void *));
    return from->plans ? 0 : error_set(&printing->error, ENOMEM, "out of memory");
}

static void close_slot(struct printing *printing, size_t slot)
{
    struct printed_chunk *from = printing->slots[slot];
    if (!from)
        return;
    const char *line = buffer_text(&from->chunk.warnings);
    for (const char *end; printing->warning_count < MOST_WARNINGS && (end = strchr(line, '\n'));
         line = end + 1) {
        struct warning *warning = &printing->warnings[printing->warning_count++];
        warning->part = from->part;
        memcpy(warning->text, line, MIN((size_t)(end - line), sizeof warning->text - 1));
    }
    jfr_chunk_close(&from->chunk);
    jfr_file_close(&from->file);
    arena_free(&from->arena);
    heap_free(from);
    printing->slots[slot] = NULL;
}

/* False only if the file has changed since the events were ordered. */
static bool find_event(struct jfr_chunk *chunk, uint64_t offset, struct jfr_value *event)
{
    struct jfr_cursor in = chunk->body, fields;
    uint64_t type_id;
    jfr_skip_bytes(&in, offset - JFR_HEADER_SIZE);
    if (!jfr_take_event(&in, &type_id, &fields))
        return false;
    *event = (struct jfr_value){ .chunk = chunk,
                                 .type = jfr_type_by_id(&chunk->types, type_id),
                                 .at = fields.at,
                                 .end = fields.end };
    return event->type && event->type->decodable;
}

static int print_place(struct printing *printing, struct printed_chunk *from, uint64_t place)
{
    struct printer *printer = &printing->printer;
    if (!find_event(&from->chunk, place / PLACE_OFFSET, &printer->event))
        return error_set(&printing->error, EBADMSG, "%s has changed while being read",
                         part_at(printing->input, from->part)->name);
    printer->from = from;
    printer->event_start = printer_work(printer);
    printer->event_is_cut = false;
    if (likely(!(place & PLACE_CONTEXT)))
        printer->syntax->add_event(printer);
    else if (place & PLACE_ENDS)
        text_end_context(printer, place / PLACE_SLOT);
    else
        text_begin_context(printer, place / PLACE_SLOT);

    printing->work += printer_work(printer) - printer->event_start;
    if (unlikely(printing->work > printing->work_limit))
        return too_much_work(printing->input, from->part, &printing->error);
    if (unlikely(from->chunk.out_of_memory))
        return error_set(&printing->error, ENOMEM, "out of memory");
    return sink_pause(&printer->sink);
}

static void look_ahead(struct printing *printing, uint64_t place)
{
    struct printed_chunk *from = printing->slots[place_slot(place)];
    struct jfr_value event;
    if (from && place >= PLACE_OFFSET && find_event(&from->chunk, place / PLACE_OFFSET, &event))
        printer_expect(&printing->printer, from, &event);
}

static int print_batch(void *context, const void *block)
{
    struct printing *printing = context;
    const struct batch *batch = block;
    int failure = 0;
    for (size_t i = 0; !failure && i < batch->count; i++) {
        uint64_t place = batch->places[i];
        size_t slot = place_slot(place);
        if (i + LOOK_AHEAD < batch->count && printing->printer.syntax == &text_syntax)
            look_ahead(printing, batch->places[i + LOOK_AHEAD]);
        if (place >= PLACE_OFFSET && !printing->slots[slot])
            failure = open_slot(printing, slot, &batch->slots[slot]);
        if (place >= PLACE_OFFSET && !failure)
            failure = print_place(printing, printing->slots[slot], place);
        if (place & PLACE_LAST)
            close_slot(printing, slot);
    }
    if (++printing->batches % RELEASE_EVERY == 0)
        for (size_t slot = 0; slot < ORDER_SLOTS; slot++)
            if (printing->slots[slot])
                jfr_release_span(&printing->slots[slot]->file, printing->slots[slot]->chunk.span);
    return failure;
}

static int order_and_print(struct printing *printing, struct input *input, struct error *error)
{
    struct printer *printer = &printing->printer;
    struct relay relay = { .consume = print_batch,
                           .context = printing,
                           .block_size = sizeof(struct batch) };
    printer_add(printer, printer->syntax->opening);
    if (!relay_start(&relay, input->size >= THREAD_PAYS_FROM))
        return error_set(error, ENOMEM, "out of memory");
    int order_failure = print_order(input, printer->options, &relay, error);
    int failure = relay_end(&relay);
    if (!failure && !order_failure) {
        printer_add(printer, printer->syntax->closing);
        failure = sink_flush(&printer->sink);
    }
    if (failure)
        *error = printing->error;
    return failure ? failure : order_failure;
}

int print_events(struct input *input, const struct print_options *options, int fd,
                 struct error *error)
{
    static const struct print_syntax *const syntaxes[] = {
        [PRINT_TEXT] = &text_syntax, [PRINT_JSON] = &json_syntax, [PRINT_XML] = &xml_syntax
    };
    struct printing *printing = heap_alloc(sizeof *printing);
    if (!printing)
        return error_set(error, ENOMEM, "out of memory");
    struct printer *printer = &printing->printer;
    printing->input = input;
    printing->work_limit =
        options->work_limit ? options->work_limit : work_limit_of(input, options->stack_depth);
    printer->options = options;
    printer->syntax = syntaxes[options->format];
    printer->sink = sink_open(fd, NULL, &printing->error);
    reserve_huge_pages(&printer->memo, MIN(MEMO_BYTES, input->size));

    int failure = order_and_print(printing, input, error);

    for (size_t slot = 0; slot < ORDER_SLOTS; slot++)
        close_slot(printing, slot);
    for (size_t i = 0; input->warn && i < printing->warning_count; i++)
        input->warn(part_at(input, printing->warnings[i].part)->name, printing->warnings[i].text);
    text_free_contexts(printer);
    map_free(&printer->memo_offsets);
    buffer_free(&printer->memo);
    buffer_free(&printer->scratch);
    buffer_free(&printer->sink.out);
    heap_free(printing);
    return failure;
}
