#include "protocol/capture_settings.h"

#include "base/text.h"

#include <inttypes.h>

/* The text is this, and then the struct's words in decimal, each with a comma. A zero is left out.
 */
#define PREFIX "flyrec-" FLYREC_VERSION "-2:"

void capture_settings_format(const struct capture_settings *settings, struct buffer *text)
{
    buffer_add_text(text, PREFIX);
    for (size_t at = 0; at < capture_settings_size(settings); at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)settings + at, sizeof word);
        buffer_printf(text, "%.0" PRIu64 ",", word);
    }
}

bool capture_settings_parse(const char *text, struct capture_settings *settings)
{
    if (!text_starts_with(text, PREFIX))
        return false;
    size_t at = 0;
    for (text += strlen(PREFIX); *text && at < sizeof *settings; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if ((*text != ',' && !text_read_number(&text, &word)) || *text++ != ',')
            return false;
        memcpy((char *)settings + at, &word, sizeof word);
    }
    return !*text && at >= capture_settings_size(settings);
}
