#include "base/time/instant.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>

static bool read_part(const char **at, uint64_t least, uint64_t most, int *part)
{
    uint64_t number;
    if (!text_read_number(at, &number) || number < least || number > most)
        return false;
    *part = (int)number;
    return true;
}

static bool read_date(const char **at, struct calendar_time *time)
{
    if (!read_part(at, 1970, 2261, &time->year) || !text_skip(at, '-') ||
        !read_part(at, 1, 12, &time->month) || !text_skip(at, '-') ||
        !read_part(at, 1, 31, &time->day))
        return false;
    return calendar_from_seconds(calendar_to_seconds(*time)).day == time->day;
}

static bool read_clock(const char **at, struct calendar_time *time, uint64_t *fraction_ns)
{
    if (!read_part(at, 0, 23, &time->hour) || !text_skip(at, ':') ||
        !read_part(at, 0, 59, &time->minute))
        return false;
    if (text_skip(at, ':') && !read_part(at, 0, 59, &time->second))
        return false;
    if (!text_skip(at, '.'))
        return true;
    const char *first = *at;
    for (uint64_t place = NS_PER_S / 10; text_is_digit(**at); ++*at, place /= 10)
        *fraction_ns += place * (uint64_t)(**at - '0');
    return *at != first;
}

struct zone {
    bool is_given;
    int64_t east_s;
};

static bool read_zone(const char **at, struct zone *zone)
{
    int sign = text_skip(at, '+') ? 1 : -text_skip(at, '-');
    int hours = 0;
    int minutes = 0;
    if (sign &&
        (!read_part(at, 0, 18, &hours) || (text_skip(at, ':') && !read_part(at, 0, 59, &minutes))))
        return false;
    *zone =
        (struct zone){ sign || text_skip(at, 'Z'), (int64_t)sign * (hours * 60 + minutes) * 60 };
    return true;
}

static void take_date_of(uint64_t now_ns, struct zone zone, zone_function *local,
                         struct calendar_time *time)
{
    int64_t now = (int64_t)(now_ns / NS_PER_S);
    struct calendar_time today =
        calendar_from_seconds(now + (zone.is_given ? zone.east_s : local(now)));
    time->year = today.year;
    time->month = today.month;
    time->day = today.day;
}

static bool read_absolute(const char *at, uint64_t now_ns, zone_function *local, uint64_t *ns)
{
    struct calendar_time time = { 0 };
    struct zone zone;
    bool has_date = at[strspn(at, "0123456789")] == '-';
    if (has_date && !read_date(&at, &time))
        return false;
    bool has_clock =
        !has_date || text_skip(&at, 'T') || (text_skip(&at, ' ') && text_is_digit(*at));
    *ns = 0;
    if ((has_clock && !read_clock(&at, &time, ns)) || !read_zone(&at, &zone) ||
        *text_skip_blanks(at))
        return false;
    if (!has_date)
        take_date_of(now_ns, zone, local, &time);
    int64_t seconds = zone.is_given ? calendar_to_seconds(time) - zone.east_s
                                    : calendar_local_to_seconds(time, local);
    if (seconds < 0)
        return false;
    *ns += (uint64_t)seconds * NS_PER_S;
    /* Just after midnight, 23:50 means yesterday; a little ahead of now, it means today. */
    if (!has_date && *ns > now_ns + NS_PER_S * 12 * 3600)
        *ns -= NS_PER_S * 24 * 3600;
    return true;
}

int instant_parse(const char *text, uint64_t now_ns, zone_function *local, uint64_t *ns,
                  struct error *error)
{
    const char *at = text_skip_blanks(text);
    if (*at == '-' && timespan_parse(at + 1, ns, NULL) == 0) {
        *ns = now_ns - MIN(*ns, now_ns);
        return 0;
    }
    if (read_absolute(at, now_ns, local, ns))
        return 0;
    return error_set(
        error, EINVAL,
        "'%s' is not a time such as 13:20:15, 2026-03-17T09:00:00, 2026-03-17T09:00:00Z or -15m",
        text);
}
