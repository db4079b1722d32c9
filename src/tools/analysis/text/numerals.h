/* Numbers and times as Java spells them, whatever the locale. */
#pragma once

#include "base/buffer.h"

/* Nanoseconds. Wide, since a recording may count milliseconds or seconds in 64 bits. */
typedef __int128_t wide_ns;

void add_unsigned(struct buffer *out, uint64_t number);
void add_signed(struct buffer *out, int64_t number);

/* With zeros before it, up to `width` digits, which is at most 20. */
void add_padded(struct buffer *out, uint64_t number, unsigned width);

/* `number` with a point before its last `decimals` digits, of which there are at most 18. */
void add_scaled(struct buffer *out, uint64_t number, unsigned decimals);

/* The shortest form that reads back the same: 0.25, 100.0, 1.0E-5, NaN, -Infinity. */
void add_double(struct buffer *out, double number);
void add_float(struct buffer *out, float number);

/* Java's %.Nf, which rounds that shortest form, and halves upwards. */
void add_fixed(struct buffer *out, double number, unsigned decimals);

void add_repeated(struct buffer *out, char c, size_t count);
void add_blanks(struct buffer *out, size_t count);

/* An instant on a clock that is some seconds ahead of UTC. */
struct local_time {
    int64_t day; /* Since the epoch. */
    uint32_t second, ns;
};

struct local_time local_time_of(wide_ns since_epoch, int zone_seconds);

/* 2026-01-31, and 23:59:59.123 with up to 9 decimals. */
void add_date(struct buffer *out, struct local_time time);
void add_time_of_day(struct buffer *out, struct local_time time, unsigned decimals);

/* ISO 8601: 2026-01-31T23:59:59.123+01:00, and PT1M0.5S. */
void add_iso_instant(struct buffer *out, wide_ns since_epoch, int zone_seconds);
void add_iso_duration(struct buffer *out, wide_ns span);

/* Up to 10 to the 19th. */
uint64_t power_of_ten(unsigned exponent);
unsigned digit_count(uint64_t number);
