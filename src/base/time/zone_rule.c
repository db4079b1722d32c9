#include "base/time/zone_rule.h"

#include "base/text.h"

enum { HOUR = 3600, DAY = 24 * HOUR, THURSDAY = 4 };

static int64_t days_since_epoch(int year, int month, int day)
{
    return calendar_to_seconds((struct calendar_time){ year, month, day, 0, 0, 0 }) / DAY;
}

static bool skip_name(const char **at)
{
    bool quoted = text_skip(at, '<');
    size_t length = strcspn(*at, quoted ? ">" : "0123456789+-,");
    *at += length;
    return length >= 3 && (!quoted || text_skip(at, '>'));
}

static int read_up_to(const char **at, int most)
{
    uint64_t number;
    return text_read_number(at, &number) ? (int)MIN(number, (uint64_t)most) : 0;
}

static int read_time(const char **at)
{
    int sign = !text_skip(at, '+') && text_skip(at, '-') ? -1 : 1;
    int seconds = read_up_to(at, 167) * HOUR;
    for (int unit = 60; unit && text_skip(at, ':'); unit /= 60)
        seconds += read_up_to(at, 59) * unit;
    return sign * seconds;
}

/* "3.5.0" is the last Sunday in March. */
static int64_t read_weekday_of_month(const char **at, int year)
{
    int month = read_up_to(at, 12);
    int week = text_skip(at, '.') ? read_up_to(at, 5) : 1;
    int weekday = text_skip(at, '.') ? read_up_to(at, 6) : 0;
    int64_t first = days_since_epoch(year, month, 1);
    int64_t day = first + ((weekday - THURSDAY - first) % 7 + 7) % 7 + (int64_t)(week - 1) * 7;
    return calendar_from_seconds(day * DAY).month == month ? day : day - 7;
}

static int64_t read_day(const char **at, int year)
{
    if (text_skip(at, 'M'))
        return read_weekday_of_month(at, year);
    bool skips_leap_day = text_skip(at, 'J');
    int day = read_up_to(at, 365);
    if (!skips_leap_day)
        return days_since_epoch(year, 1, day + 1);
    return day < 60 ? days_since_epoch(year, 1, day) : days_since_epoch(year, 3, day - 59);
}

/* In the local time that holds before the change. */
static int64_t read_change(const char **at, int year)
{
    text_skip(at, ',');
    int64_t day = read_day(at, year);
    return day * DAY + (text_skip(at, '/') ? read_time(at) : 2 * HOUR);
}

int zone_rule_offset(const char *rule, int64_t seconds)
{
    const char *at = rule;
    if (!skip_name(&at))
        return 0;
    int standard = -read_time(&at);
    if (!skip_name(&at))
        return standard;
    int summer = *at && *at != ',' ? -read_time(&at) : standard + HOUR;
    at = *at ? at : ",M3.2.0,M11.1.0"; /* As libc assumes. */
    int year = calendar_from_seconds(seconds + standard).year;
    int64_t begin = read_change(&at, year) - standard;
    int64_t end = read_change(&at, year) - summer;
    bool is_summer =
        begin < end ? begin <= seconds && seconds < end : seconds < end || begin <= seconds;
    return is_summer ? summer : standard;
}
