#include "tools/analysis/text/numerals.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DIGITS = 20 };

uint64_t power_of_ten(unsigned exponent)
{
    static const uint64_t powers[MAX_DIGITS] = { 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                 1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                 1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
    return powers[exponent];
}

unsigned digit_count(uint64_t number)
{
    /* 1233 / 4096 is just below log10(2). */
    unsigned at_least = (unsigned)(64 - __builtin_clzll(number | 1)) * 1233 >> 12;
    return at_least + ((number | 1) >= power_of_ten(at_least));
}

#define TEN_PAIRS(tens) \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char digit_pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3")
    TEN_PAIRS("4") TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

void add_padded(struct buffer *out, uint64_t number, unsigned width)
{
    unsigned count = digit_count(number);
    count = MAX(count, width);
    uint8_t *start = buffer_reserve(out, count);
    if (!start)
        return;
    out->size += count;
    uint8_t *at = start + count;
    for (; at - start >= 2; number /= 100) {
        at -= 2;
        memcpy(at, &digit_pairs[number % 100 * 2], 2);
    }
    if (at > start)
        *start = (uint8_t)('0' + number);
}

void add_unsigned(struct buffer *out, uint64_t number)
{
    add_padded(out, number, 1);
}

void add_signed(struct buffer *out, int64_t number)
{
    if (number < 0)
        buffer_add_byte(out, '-');
    add_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void add_scaled(struct buffer *out, uint64_t number, unsigned decimals)
{
    add_padded(out, number, decimals + 1);
    uint8_t *at = decimals ? buffer_reserve(out, 1) : NULL;
    if (!at || out->failed)
        return;
    for (; decimals; decimals--, at--)
        *at = at[-1];
    *at = '.';
    out->size++;
}

void add_repeated(struct buffer *out, char c, size_t count)
{
    uint8_t *at = buffer_reserve(out, count);
    if (at) {
        memset(at, c, count);
        out->size += count;
    }
}

void add_blanks(struct buffer *out, size_t count)
{
    add_repeated(out, ' ', count);
}

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* Most numbers have few decimals. Below 10^15 both operands of the division are exact. */
static bool find_by_scaling(double number, bool narrow, struct decimal *found)
{
    for (unsigned decimals = 0; decimals < MAX_DIGITS; decimals++) {
        double scale = (double)power_of_ten(decimals);
        if (number * scale >= (narrow ? 1e6 : 1e15))
            return false;
        *found = (struct decimal){ (uint64_t)(number * scale + 0.5), -(int)decimals };
        double back = (double)found->digits / scale;
        if (narrow ? (float)back == (float)number : back == number)
            return true;
    }
    return false;
}

static struct decimal find_by_printing(double number, bool narrow)
{
    /* Java gives at least two digits, which shows only among the subnormal numbers. */
    int count = number < (narrow ? FLT_MIN : DBL_MIN) ? 2 : narrow ? FLT_DIG : DBL_DIG;
    char text[40];
    for (;; count++) {
        snprintf(text, sizeof text, "%.*e", count - 1, number);
        if (narrow ? strtof(text, NULL) == (float)number : strtod(text, NULL) == number)
            break;
    }
    text[1] = text[0];
    char *end;
    uint64_t digits = strtoull(text + 1, &end, 10);
    return (struct decimal){ digits, (int)strtol(end + 1, NULL, 10) - count + 1 };
}

static struct decimal shortest(double number, bool narrow)
{
    struct decimal found;
    if (!find_by_scaling(number, narrow, &found))
        found = find_by_printing(number, narrow);
    for (; found.digits && found.digits % 10 == 0; found.exponent++)
        found.digits /= 10;
    return found;
}

/* Adds the sign. False if it has added the whole number, which has no digits. */
static bool begin_real(struct buffer *out, double number)
{
    if (signbit(number) && !isnan(number))
        buffer_add_byte(out, '-');
    if (!isfinite(number))
        buffer_add_text(out, isnan(number) ? "NaN" : "Infinity");
    return isfinite(number);
}

static void add_plain(struct buffer *out, struct decimal number, unsigned least_decimals)
{
    unsigned decimals = number.exponent < 0 ? (unsigned)-number.exponent : 0;
    add_scaled(out, number.digits, decimals);
    add_repeated(out, '0', (size_t)MAX(number.exponent, 0));
    if (decimals < least_decimals) {
        buffer_add_text(out, decimals ? "" : ".");
        add_repeated(out, '0', least_decimals - decimals);
    }
}

static void add_real(struct buffer *out, double number, bool narrow)
{
    if (!begin_real(out, number))
        return;
    struct decimal decimal = shortest(fabs(number), narrow);
    int after_first = (int)digit_count(decimal.digits) - 1;
    int magnitude = decimal.exponent + after_first;
    bool scientific = magnitude < -3 || magnitude >= 7;
    add_plain(out, scientific ? (struct decimal){ decimal.digits, -after_first } : decimal, 1);
    if (scientific) {
        buffer_add_byte(out, 'E');
        add_signed(out, magnitude);
    }
}

void add_double(struct buffer *out, double number)
{
    add_real(out, number, false);
}

void add_float(struct buffer *out, float number)
{
    add_real(out, number, true);
}

void add_fixed(struct buffer *out, double number, unsigned decimals)
{
    if (!begin_real(out, number))
        return;
    struct decimal decimal = shortest(fabs(number), false);
    int excess = -decimal.exponent - (int)decimals;
    if (excess > 0) {
        uint64_t unit = power_of_ten((unsigned)MIN(excess, MAX_DIGITS - 1));
        decimal = (struct decimal){ (decimal.digits + unit / 2) / unit, -(int)decimals };
    }
    add_plain(out, decimal, decimals);
}
