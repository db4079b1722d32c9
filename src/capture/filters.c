#include "capture/filters.h"

#include "base/sys.h"
#include "base/text.h"

#include <errno.h>

/* Slot 0 means no filter. One spare slot lets a filter be replaced while all others are in use. */
enum { SLOTS = MAX_LIVE_FILTERS + 2, SERIAL_MASK = (1 << 24) - 1 };

struct filter_slot *filter_slots;

static unsigned first_free;
static unsigned ever_used;
static unsigned live;

static unsigned take_slot(void)
{
    live++;
    unsigned slot = first_free;
    if (!slot)
        return ++ever_used;
    first_free = filter_slots[slot].next_free;
    return slot;
}

int filters_assign(union trim_word *word, const char *text, unsigned *old)
{
    *old = 0;
    if (text_equal(word->filter ? filter_slots[word->filter].text : "", text))
        return 0;
    if (*text && !word->filter && live == MAX_LIVE_FILTERS)
        return -ENOSPC;
    if (!filter_slots && !(filter_slots = sys_map(SLOTS * sizeof *filter_slots)))
        return -ENOMEM;

    *old = word->filter;
    word->filter = word->filter_serial = 0;
    if (!*text)
        return 0;
    word->filter = take_slot();
    struct filter_slot *slot = &filter_slots[word->filter];
    word->filter_serial = (slot->serial + 1) & SERIAL_MASK;
    slot->serial = word->filter_serial;
    atomic_thread_fence(memory_order_release); /* Pairs with the fence in filters_copy. */
    text_copy(slot->text, sizeof slot->text, text);
    slot->size = (uint16_t)strlen(slot->text);
    return 0;
}

void filters_release(unsigned slot)
{
    if (!slot)
        return;
    filter_slots[slot].next_free = (uint16_t)first_free;
    first_free = slot;
    live--;
}

/* A sequence lock: the copy may race with a change, and is then thrown away. */
__attribute__((no_sanitize("thread"))) bool filters_copy(union trim_word word, char *to,
                                                         size_t room, size_t *size)
{
    const struct filter_slot *slot = &filter_slots[word.filter];
    *size = slot->size;
    if (*size <= room)
        memcpy(to, slot->text, *size);
    atomic_thread_fence(memory_order_acquire); /* Pairs with the fence in filters_assign. */
    return slot->serial == word.filter_serial;
}
