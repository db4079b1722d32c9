#include "tools/analysis/view/query_feed.h"

#include "base/text.h"

#include <stdio.h>

static bool add_feed(struct feeds *feeds, size_t source, const struct jfr_type *type,
                     const struct sampling *sampling)
{
    if (!type || !type->is_event || !type->decodable)
        return true;
    const struct view *view = feeds->view;
    struct feed *feed =
        arena_alloc(&feeds->arena, sizeof *feed + view->column_count * sizeof *feed->paths);
    if (!feed)
        return false;
    feed->source = &view->sources[source];
    feed->start = jfr_field_named(type, "startTime");
    feed->duration = jfr_field_named(type, "duration");
    if (feed->source->where)
        feed->where = path_bind(feeds->chunk, type, feed->source->where, NULL);
    if (view->group_by)
        feed->keys[0] = path_bind(feeds->chunk, type, view->group_by, NULL);
    if (view->also_by)
        feed->keys[1] = path_bind(feeds->chunk, type, view->also_by, NULL);
    for (size_t i = 0; i < view->column_count; i++) {
        const struct view_column *column = &view->columns[i];
        if (column->from && !(column->from >> source & 1))
            continue;
        if (column->path)
            feed->paths[i] = path_bind(feeds->chunk, type, column->path, sampling);
        else
            feed->paths[i] = (struct path){ PATH_NUMBER, UNIT_NONE, .label = "Count" };
    }
    feed->next = feeds->by_type[type->index];
    feeds->by_type[type->index] = feed;
    feeds->count++;
    return true;
}

/* HotSpot's execution samples are not taken by CPU time, but async-profiler's are. */
static bool add_samples(struct feeds *feeds, size_t source, bool by_cpu_time)
{
    struct sampling sampling = sampling_of(feeds->chunk);
    const struct jfr_type *execution = jdk_type_named(feeds->chunk, "jdk.ExecutionSample");
    const struct jfr_type *type = sampling.cpu;
    if (by_cpu_time && type == execution && !sampling.samples_sleepers)
        type = NULL;
    if (!by_cpu_time && type && type != execution && jfr_has_events(feeds->chunk, execution))
        type = execution;
    return add_feed(feeds, source, type, &sampling);
}

static bool add_source(struct feeds *feeds, size_t source)
{
    const char *names = feeds->view->sources[source].types;
    const struct jfr_types *types = &feeds->chunk->types;
    if (feeds->view->sources[source].is_exact)
        return add_feed(feeds, source, jfr_type_named(types, names), NULL);
    if (text_equal(names, EXECUTION_SAMPLES) || text_equal(names, CPU_TIME_SAMPLES))
        return add_samples(feeds, source, text_equal(names, CPU_TIME_SAMPLES));

    bool ok = true;
    if (text_equal(names, EVERY_EVENT)) {
        for (uint32_t i = 0; ok && i < types->count; i++)
            ok = add_feed(feeds, source, &types->all[i], NULL);
        return ok;
    }
    while (ok && *names) {
        char name[64];
        size_t length = strcspn(names, " ");
        snprintf(name, sizeof name, "jdk.%.*s", (int)length, names);
        ok = add_feed(feeds, source, jdk_type_named(feeds->chunk, name), NULL);
        names = text_skip_blanks(names + length);
    }
    return ok;
}

bool feeds_bind(struct feeds *feeds, const struct view *view, struct chunk_job *job,
                const struct selection *selection, struct lines *lines)
{
    struct jfr_chunk *chunk = &job->chunk;
    *feeds = (struct feeds){ .view = view,
                             .chunk = chunk,
                             .texter.parts_namesakes = view->is_snapshot,
                             .texter.frames = { .lines = lines, .selection = selection } };
    feeds->by_type = arena_alloc(&feeds->arena, (chunk->types.count + 1) * sizeof(struct feed *));
    bool ok = feeds->by_type && selector_open(&feeds->selector, selection, job) == 0;
    for (size_t i = 0; ok && i < MAX_VIEW_SOURCES && view->sources[i].types; i++)
        ok = add_source(feeds, i);
    return ok;
}

void feeds_free(struct feeds *feeds)
{
    for (uint32_t i = 0; feeds->by_type && i < feeds->chunk->types.count; i++)
        for (struct feed *feed = feeds->by_type[i]; feed; feed = feed->next)
            map_free(&feed->row_by_constant);
    selector_close(&feeds->selector);
    texter_free(&feeds->texter);
    arena_free(&feeds->arena);
}

bool feed_accepts(struct feeds *feeds, const struct feed *feed, struct jfr_value event)
{
    if (!selector_keeps(&feeds->selector, event))
        return false;
    if (!feed->source->where)
        return true;
    struct buffer *text = &feeds->texter.out;
    buffer_clear(text);
    texter_add_cell(&feeds->texter, &feed->where, event, 1);
    feeds->chunk->out_of_memory |= text->failed;
    return text_equal(buffer_text(text), feed->source->equals);
}

static const char *keep(struct heading *heading, const char *start, const char *middle,
                        const char *end)
{
    struct buffer text = { 0 };
    buffer_add_text(&text, start);
    add_cell_text(&text, middle, strnlen(middle, MAX_CELL_BYTES));
    buffer_add_text(&text, end);
    const char *kept = text.failed ? NULL : arena_copy_text(&heading->texts, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

static bool describe(struct heading *heading, struct table_column *shown,
                     const struct view_column *column, const struct path *path)
{
    static const char *const verbs[] = {
        [AGGREGATE_ANY] = "(",
        [AGGREGATE_FIRST] = "(first ",
        [AGGREGATE_LAST] = "(last ",
        [AGGREGATE_CHANGE] = "(change of ",
        [AGGREGATE_COUNT] = "(count of ",
        [AGGREGATE_SUM] = "(sum of ",
        [AGGREGATE_AVERAGE] = "(mean ",
        [AGGREGATE_MINIMUM] = "(least ",
        [AGGREGATE_MAXIMUM] = "(most ",
        [AGGREGATE_PERCENTILE] = "(percentile of ",
        [AGGREGATE_DISTINCT] = "(count of distinct ",
        [AGGREGATE_LIST] = "(each ",
    };
    const char *label = column->label ? column->label : path->label ? path->label : column->path;
    bool is_amount = column->aggregate == AGGREGATE_COUNT ||
                     column->aggregate == AGGREGATE_CHANGE ||
                     column->aggregate == AGGREGATE_DISTINCT;
    bool is_text = !is_amount && (column->is_mixed || path->unit == UNIT_TEXT);
    *shown = (struct table_column){
        .label = keep(heading, "", label, ""),
        .origin =
            keep(heading, verbs[column->aggregate], column->path ? column->path : "events", ")"),
        .right_aligned =
            is_amount || (!is_text && path->unit != UNIT_TIMESTAMP && path->unit != UNIT_ADDRESS),
        .stretches = column->is_mixed || path->kind >= PATH_VALUE,
        .keeps_end = column->keeps_end,
        .height = column->height,
        .widest = shown->widest,
    };
    return shown->label && shown->origin;
}

bool heading_learn(struct heading *heading, const struct feeds *feeds)
{
    const struct view *view = feeds->view;
    const struct jfr_types *types = &feeds->chunk->types;
    heading->table.column_count = view->column_count;
    for (uint32_t type = 0; type < types->count; type++) {
        for (const struct feed *feed = feeds->by_type[type]; feed; feed = feed->next) {
            if (jfr_annotation_named(types, types->all[type].element, "jdk.jfr.Experimental"))
                heading->is_experimental = true;
            for (size_t i = 0; i < view->column_count; i++) {
                struct table_column *shown = &heading->table.columns[i];
                bool is_bound = feed->paths[i].kind != PATH_ABSENT;
                if (heading->is_bound[i] || (shown->label && !is_bound))
                    continue;
                heading->is_bound[i] = is_bound;
                if (!describe(heading, shown, &view->columns[i], &feed->paths[i]))
                    return false;
            }
        }
    }
    return true;
}

bool heading_begin_table(struct heading *heading, const char *title,
                         const struct table_style *style, struct buffer *out)
{
    const char *whole = keep(heading, "", title, heading->is_experimental ? " (Experimental)" : "");
    out->failed |= !whole;
    return whole && table_begin(&heading->table, whole, style, out);
}
