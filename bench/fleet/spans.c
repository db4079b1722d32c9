/* Without an argument, prints what flyrec_context_set costs. With one, it is the worst case for
 * profiles until a signal ends it: each sample has a stack and a span that no other has. */
#include "burn.h"

#include <flyrec.h>
#include <math.h>

enum { CALLS = 1000000, BATCHES = 50, DEPTH = 30 };

static void descend(uint64_t path, int depth);

#define TURN(name)                                   \
    FRAME static void name(uint64_t path, int depth) \
    {                                                \
        descend(path >> 2, depth - 1);               \
        KEEP_FRAME();                                \
    }

TURN(north)
TURN(east)
TURN(south)
TURN(west)

static void descend(uint64_t path, int depth)
{
    static void (*const turns[])(uint64_t, int) = { north, east, south, west };
    if (depth)
        turns[path & 3](path, depth);
    else
        work_a_little();
}

static _Noreturn void wander(void)
{
    for (uint64_t ids[3] = { 1, 2, 3 };;) {
        ids[0] = ids[2] = ids[2] * 6364136223846793005 + 1442695040888963407;
        flyrec_context_set(ids, ids + 2);
        descend(ids[2] >> 4, DEPTH);
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        wander();
    uint64_t ids[3] = { 1, 2, 3 };
    double least_ms = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        double began_ms = thread_ms();
        for (int i = 0; i < CALLS; i++) {
            ids[2]++;
            flyrec_context_set(ids, ids + 2);
        }
        double ms = thread_ms() - began_ms;
        least_ms = ms < least_ms ? ms : least_ms;
    }
    printf("%.2f\n", least_ms * 1e6 / CALLS);
}
