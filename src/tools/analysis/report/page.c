/* Puts the files of web/ and the data together. Nothing from a recording reaches the page except in
 * base64, so no name can end an element. */
#include "base/embed.h"
#include "tools/analysis/report/parts.h"
#include "tools/analysis/text/escape.h"
#include "tools/analysis/text/sink.h"

#include <errno.h>
#include <zlib.h>

/* clang-format off */
#define MODULES(each) \
    each(address) each(bins) each(charts) each(chips) each(comparison) each(data) each(dom) \
    each(events) each(filter) each(flame) each(flame_canvas) each(format) each(functions) \
    each(lane_tree) each(lanes) each(main) each(meanwhile) each(overview) each(processes) \
    each(profile) each(sources) each(timeline) each(triggers) each(view)
/* clang-format on */
#define EMBED_MODULE(name) EMBED(web_##name, FLYREC_WEB "/" #name ".js");
#define LIST_MODULE(name) { #name, web_##name },

EMBED(web_page, FLYREC_WEB "/page.html");
EMBED(web_style, FLYREC_WEB "/page.css");
MODULES(EMBED_MODULE)

static const struct {
    const char *name, *source;
} modules[] = { MODULES(LIST_MODULE) };

/* Where page.html wants the rest. */
#define MARKER "<!-- style, modules and data -->"

/* An import map lets the modules import each other without being files. */
static void add_modules(struct buffer *out)
{
    buffer_add_text(out, "<script type=\"importmap\">{\"imports\":{");
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        buffer_printf(out, "%s\n\"flyrec/%s\":\"data:text/javascript;base64,", i ? "," : "",
                      modules[i].name);
        add_base64(out, (const uint8_t *)modules[i].source, strlen(modules[i].source));
        buffer_add_byte(out, '"');
    }
    buffer_add_text(out, "\n}}</script>\n");
}

static bool add_data(struct buffer *out, struct report *report)
{
    struct buffer plain = { 0 }, packed = { 0 };
    bool ok = report_encode(report, &plain);
    uLongf size = compressBound(plain.size);
    ok = ok && buffer_reserve(&packed, size) &&
         compress2(packed.data, &size, plain.data, plain.size, Z_BEST_SPEED) == Z_OK;
    if (ok) {
        buffer_add_text(out, "<script type=\"application/octet-stream\" id=\"data\">");
        add_base64(out, packed.data, size);
        buffer_add_text(out, "</script>");
    }
    buffer_free(&plain);
    buffer_free(&packed);
    return ok;
}

int report_write(struct report *report, int fd, struct error *error)
{
    struct sink sink = sink_open(fd, NULL, error);
    const char *marker = strstr(web_page, MARKER);
    buffer_add(&sink.out, web_page, (size_t)(marker - web_page));
    buffer_printf(&sink.out, "<style>\n%s</style>\n", web_style);
    add_modules(&sink.out);
    if (!report_thin(report) || !add_data(&sink.out, report)) {
        buffer_free(&sink.out);
        return error_set(error, ENOMEM, "out of memory");
    }
    buffer_add_text(&sink.out, marker + strlen(MARKER));
    return sink_close(&sink);
}
