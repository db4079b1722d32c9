#include "base/spelling.h"
#include "base/text.h"

#include <limits.h>
#include <string.h>

enum { LONGEST = 255, BYTES_PER_SLIP = 5, MOST_SLIPS = 3 };

static bool alike(char a, char b)
{
    return text_lower(a) == text_lower(b);
}

/* How many bytes must be added, dropped, replaced or swapped with a neighbour; case costs nothing.
 * UINT_MAX if either text has more than 255 bytes. */
static unsigned spelling_distance(const char *a, const char *b)
{
    size_t a_size = strlen(a);
    size_t b_size = strlen(b);
    if (a_size > LONGEST || b_size > LONGEST)
        return UINT_MAX;
    uint16_t rows[3][LONGEST + 1] = { 0 };
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = (uint16_t)j;
    for (size_t i = 1; i <= a_size; i++) {
        uint16_t *row = rows[i % 3];
        const uint16_t *above = rows[(i - 1) % 3];
        row[0] = (uint16_t)i;
        for (size_t j = 1; j <= b_size; j++) {
            int cost = MIN(above[j], row[j - 1]) + 1;
            cost = MIN(cost, above[j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                cost = MIN(cost, rows[(i - 2) % 3][j - 2] + 1);
            row[j] = (uint16_t)cost;
        }
    }
    return rows[a_size % 3][b_size];
}

void spelling_consider(struct spelling *spelling, const char *candidate)
{
    unsigned distance = spelling_distance(spelling->word, candidate);
    const char *dot = strrchr(candidate, '.');
    if (dot && !strchr(spelling->word, '.')) {
        unsigned of_last_part = spelling_distance(spelling->word, dot + 1);
        distance = MIN(distance, of_last_part);
    }
    size_t allowed = MIN((strlen(spelling->word) + 2) / BYTES_PER_SLIP, MOST_SLIPS);
    if (distance <= allowed && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = candidate;
        spelling->distance = distance;
    }
}
