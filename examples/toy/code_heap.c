/* Executable memory, given out first fit. All that the runtime tells flyrec is in this file. */
#include "toy.h"

#include <flyrec.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

enum { UNIT = 16, HEAP_SIZE = 64 * 1024, UNITS = HEAP_SIZE / UNIT };

static uint8_t *heap;
static bool is_used[UNITS];

static void check(int failure)
{
    if (failure)
        fail("flyrec: %s", flyrec_last_error());
}

static void create_heap(void)
{
    heap = mmap(NULL, HEAP_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (heap == MAP_FAILED)
        fail("cannot map the code heap");
    check(flyrec_code_heap("toy", heap, HEAP_SIZE));
}

static void protect(int rights)
{
    if (mprotect(heap, HEAP_SIZE, PROT_READ | rights) != 0)
        fail("cannot protect the code heap");
}

static void mark(const uint8_t *start, size_t size, bool used)
{
    memset(&is_used[(start - heap) / UNIT], used, (size + UNIT - 1) / UNIT);
}

static uint8_t *find_room(size_t size)
{
    for (size_t unit = 0, run = 0; unit < UNITS; unit++) {
        run = is_used[unit] ? 0 : run + 1;
        if (run * UNIT >= size)
            return heap + (unit + 1 - run) * UNIT;
    }
    fail("the code heap is full");
}

void install(struct function *function, enum tier tier, const uint8_t *code, size_t size)
{
    if (!heap)
        create_heap();
    if (function->code) {
        check(flyrec_code_remove(function->code));
        mark(function->code, function->code_size, false);
    }
    function->code = find_room(size);
    function->code_size = size;
    function->tier = tier;
    mark(function->code, size, true);
    protect(PROT_WRITE);
    memcpy(function->code, code, size);
    __builtin___clear_cache((char *)function->code, (char *)function->code + size);
    protect(PROT_EXEC);

    /* The code keeps a frame pointer, which is the default rule for finding its caller. */
    check(flyrec_code_add(
        FLYREC_CODE_SPEC(.start = function->code, .length = size,
                         .name = tier == BASELINE ? "toy_baseline" : "toy_optimised",
                         .guest_name = function->name, .line = function->line, .compiler = "toy",
                         .tier = tier)));
}
