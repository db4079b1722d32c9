/* Publishes a trace's ids as OpenTelemetry's SDKs do, and knows nothing of flyrec. */
#include "burn.h"

#include <string.h>

struct thread_context {
    unsigned char trace_id[16], span_id[8], valid, flags;
    unsigned short attributes_size;
};

_Thread_local struct thread_context *volatile otel_thread_ctx_v1;

#define STAGE(name, record)            \
    FRAME static void name(void)       \
    {                                  \
        otel_thread_ctx_v1 = (record); \
        burn(100);                     \
    }

static struct thread_context good = { .valid = 1 }, invalid = { .trace_id = { 1 }, .valid = 2 };

STAGE(in_span, &good)
STAGE(in_invalid_span, &invalid)
STAGE(in_freed_span, (struct thread_context *)4096)
STAGE(in_no_span, NULL)

void *trace_work(void *unused);

void *trace_work(void *unused)
{
    memset(good.trace_id, 0xab, sizeof good.trace_id);
    memset(good.span_id, 0xcd, sizeof good.span_id);
    in_no_span();
    in_no_span();
    in_span();
    in_invalid_span();
    in_freed_span();
    return unused;
}
