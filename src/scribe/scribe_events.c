#include "scribe/scribe_events.h"

#include "base/text.h"
#include "jfr/encode.h"
#include "jfr/metadata.h"
#include "symbols/namer.h"

#include <sys/wait.h>

/* Starts an event with its leading fields that are numbers; a boolean is the number 0 or 1. */
static struct buffer *begin(struct event_writer *writer, enum scribe_event event, uint64_t time_ns,
                            const uint64_t *numbers, size_t count)
{
    buffer_clear(&writer->body);
    jfr_add_varint(&writer->body, scribe_types[event].declaration.id);
    jfr_add_varint(&writer->body, time_ns);
    for (size_t i = 0; i < count; i++)
        jfr_add_varint(&writer->body, numbers[i]);
    return &writer->body;
}

/* An event without a thread ends in the id of its process. */
static void end(struct event_writer *writer, enum scribe_event event)
{
    if (event != SCRIBE_SAMPLES_LOST)
        jfr_add_varint(&writer->body, writer->constants->pid);
    if (!(writer->silenced >> event & 1))
        jfr_add_event(writer->out, &writer->body);
}

void scribe_add_numbers(struct event_writer *writer, enum scribe_event event, uint64_t time_ns,
                        const uint64_t *numbers, size_t count)
{
    if (!(writer->silenced >> event & 1))
        jfr_add_event(writer->out, begin(writer, event, time_ns, numbers, count));
}

void scribe_add_sample(struct event_writer *writer, const struct sample_record *sample,
                       uint64_t time_ns, uint32_t thread_key, uint32_t stack_key)
{
    unsigned form = sample->head.type;
    /* While both events are on, a sample may have a record for each. */
    if (form & SAMPLE_AS_CPU_TIME || writer->silenced >> SCRIBE_CPU_TIME_SAMPLE & 1)
        writer->progress->lineage.sampled_ns += sample->weight_ns;
    if (form & SAMPLE_AS_CPU_TIME) {
        bool failed = form & SAMPLE_WITH_STACK && !sample->head.stack;
        const uint64_t fields[] = { stack_key, thread_key, failed, sample->weight_ns, false };
        jfr_add_event(writer->out,
                      begin(writer, SCRIBE_CPU_TIME_SAMPLE, time_ns, fields, COUNT_OF(fields)));
    }
    if (form & SAMPLE_AS_EXECUTION && sample->period_ns) {
        uint64_t *uncounted = &writer->progress->lineage.uncounted_ns;
        uint64_t repeats = (*uncounted + sample->weight_ns) / sample->period_ns;
        *uncounted = (*uncounted + sample->weight_ns) % sample->period_ns;
        const uint64_t fields[] = { thread_key, stack_key, THREAD_STATE_RUNNING };
        begin(writer, SCRIBE_EXECUTION_SAMPLE, time_ns, fields, COUNT_OF(fields));
        for (; repeats && writer->repeats_left; repeats--, writer->repeats_left--)
            jfr_add_event(writer->out, &writer->body);
    }
}

static const char *next_text(const char **at, const char *end)
{
    const char *text = *at;
    if (text >= end)
        return NULL;
    *at += strlen(text) + 1;
    return *text ? text : NULL;
}

bool scribe_add_wall_sample(struct event_writer *writer, const struct wall_record *wall,
                            uint64_t time_ns, uint32_t stack_key,
                            const struct trace_context *context)
{
    union sample_type type = { wall->sample.head.type };
    if (type.state < SAMPLE_RUNNABLE || type.state > SAMPLE_STOPPED)
        return false;
    const char *at = wall->texts;
    const char *end = (const char *)wall + wall->sample.head.size;
    const char *java_name = next_text(&at, end);
    struct java_label java = { .id = wall->java_id };
    text_copy(java.name, sizeof java.name, java_name ? java_name : "");
    java.name_size = (uint16_t)strlen(java.name);
    uint32_t thread = wall->is_virtual ? constants_virtual_thread(writer->constants, &java)
                                       : constants_java_thread(writer->constants, &wall->thread,
                                                               java.id ? &java : NULL);
    if (context)
        thread = constants_thread_in_span(writer->constants, thread, context);
    if (type.forms & WALL_AS_CLOCK_SAMPLE && wall->samples) {
        const uint64_t fields[] = { thread, stack_key, type.state, MIN(wall->samples, INT32_MAX),
                                    wall->span_ns };
        jfr_add_event(writer->out,
                      begin(writer, SCRIBE_WALL_CLOCK_SAMPLE, time_ns, fields, COUNT_OF(fields)));
    }
    if (type.forms & WALL_AS_WAIT_SAMPLE) {
        const uint64_t fields[] = { thread,
                                    stack_key,
                                    type.state,
                                    wall->sample.weight_ns,
                                    wall->span_ns,
                                    wall->address,
                                    constants_thread(writer->constants, &wall->owner),
                                    wall->is_deadlocked != 0 };
        struct buffer *body = begin(writer, SCRIBE_WAIT_SAMPLE, time_ns, fields, COUNT_OF(fields));
        jfr_add_text(body, next_text(&at, end));
        jfr_add_text(body, next_text(&at, end));
        jfr_add_event(writer->out, body);
    }
    return true;
}

#define MAX_CREDIBLE_LOSS (UINT64_C(1) << 36)

static void add_lost_samples(struct event_writer *writer, const struct spool_thread_loss *loss,
                             uint64_t *reported, uint64_t time_ns)
{
    uint64_t total = loss->samples;
    if (total <= *reported)
        return;
    struct thread_label thread = { .tid = loss->tid };
    memcpy(thread.name, loss->name, sizeof thread.name);
    const uint64_t fields[] = { MIN(total - *reported, INT32_MAX),
                                constants_thread(writer->constants, &thread) };
    /* What does not fit this event is reported by the next flush. An absurdly large rest is
     * dropped, or flushing would never end. */
    *reported = total - *reported > MAX_CREDIBLE_LOSS ? total : *reported + fields[0];
    begin(writer, SCRIBE_SAMPLES_LOST, time_ns, fields, COUNT_OF(fields));
    end(writer, SCRIBE_SAMPLES_LOST);
}

void scribe_add_losses(struct event_writer *writer, const struct spool_losses *losses,
                       uint64_t time_ns)
{
    struct spool_progress *reported = writer->progress;
    for (size_t i = 0; i < LOSS_SLOTS; i++)
        add_lost_samples(writer, &losses->threads[i], &reported->lost_samples[i], time_ns);

    uint64_t events = losses->events;
    uint64_t bytes = losses->bytes;
    if (events <= reported->lost_events)
        return;
    const uint64_t fields[] = { bytes - reported->lost_bytes, bytes,
                                events - reported->lost_events };
    reported->lost_events = events;
    reported->lost_bytes = bytes;
    begin(writer, SCRIBE_DATA_LOSS, time_ns, fields, COUNT_OF(fields));
    end(writer, SCRIBE_DATA_LOSS);
}

static void add_module(struct event_writer *writer, const struct module_info *module,
                       uint64_t time_ns)
{
    char build_id[2 * MAX_BUILD_ID + 1];
    text_from_bytes(build_id, module->build_id, module->build_id_size);
    struct buffer *body = begin(writer, SCRIBE_MODULE, time_ns, NULL, 0);
    jfr_add_text(body, text_base_name(module->path));
    jfr_add_text(body, module->path);
    jfr_add_text(body, build_id[0] ? build_id : NULL);
    jfr_add_varint(body, module->load_bias);
    jfr_add_text(body, namer_problem(writer->constants->names.namer, module));
    end(writer, SCRIBE_MODULE);
}

void scribe_add_modules(struct event_writer *writer, uint64_t time_ns)
{
    struct buffer *ids = &writer->constants->new_modules;
    for (size_t i = 0; i < BUFFER_COUNT(ids, uint16_t); i++)
        add_module(writer,
                   catalog_module(writer->constants->names.catalog, BUFFER_ITEMS(ids, uint16_t)[i]),
                   time_ns);
    buffer_clear(ids);
}

void scribe_add_sources(struct event_writer *writer, uint64_t time_ns)
{
    struct frame_names *names = &writer->constants->names;
    const struct dict_entry *source =
        names->told_source ? names->told_source->next : names->sources.first;
    names->told_source = names->sources.last;
    if (!source || !catalog_declares(names->catalog, &function_source_type))
        return;
    for (struct buffer *body = &writer->body; source; source = source->next) {
        buffer_clear(body);
        jfr_add_varint(body, function_source_type.id);
        jfr_add_varint(body, time_ns);
        const char *texts = source->key;
        for (size_t i = 0; i < function_source_type.field_count; i++)
            jfr_add_text(body, type_info_next_text(&texts));
        jfr_add_varint(body, writer->constants->pid);
        jfr_add_event(writer->out, body);
    }
}

void scribe_add_notice(struct event_writer *writer, const char *text, uint64_t time_ns)
{
    jfr_add_text(begin(writer, SCRIBE_NOTICE, time_ns, NULL, 0), text);
    end(writer, SCRIBE_NOTICE);
}

void scribe_add_exit(struct event_writer *writer, int wait_status, uint64_t time_ns)
{
    bool was_killed = WIFSIGNALED(wait_status);
    const uint64_t fields[] = { was_killed ? UINT32_MAX : (uint32_t)WEXITSTATUS(wait_status),
                                was_killed ? (uint32_t)WTERMSIG(wait_status) : 0 };
    begin(writer, SCRIBE_EXIT, time_ns, fields, COUNT_OF(fields));
    end(writer, SCRIBE_EXIT);
}
