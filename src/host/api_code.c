/* flyrec_code_add and its relatives. */
#include "host/last_error.h"
#include "host/lifecycle.h"
#include "host/sized_struct.h"
#include "jit/own/own_registry.h"

#include <errno.h>

enum { MAX_EH_FRAME_BYTES = MIB, MAX_FRAME_SIZE = 16 * MIB };

static int check(const struct flyrec_code_spec *spec, struct error *error)
{
    if (!spec->name || !*spec->name)
        return error_set(error, EINVAL, "the code has no name");
    if (spec->kind > FLYREC_CODE_STUB || spec->tier > UINT8_MAX)
        return error_set(error, EINVAL,
                         "the code '%.100s' has an unknown kind, or a tier above 255", spec->name);
    if (spec->frame_size % 8 || spec->frame_size > MAX_FRAME_SIZE)
        return error_set(error, EINVAL,
                         "the frame_size of '%.100s' is not a multiple of 8 up to 16 MiB",
                         spec->name);
    if (!spec->eh_frame != !spec->eh_frame_size || spec->eh_frame_size > MAX_EH_FRAME_BYTES)
        return error_set(error, EINVAL,
                         "the eh_frame of '%.100s' needs both an address and a size of up to 1 MiB",
                         spec->name);
    if (spec->eh_frame && spec->frame_size)
        return error_set(error, EINVAL, "the code '%.100s' has both a frame_size and an eh_frame",
                         spec->name);
    return 0;
}

static int read_spec(const struct flyrec_code_spec *given, struct flyrec_code_spec *spec,
                     struct error *error)
{
    if (!given || !is_struct_size(given->size, offsetof(struct flyrec_code_spec, guest_name)))
        return error_set(error, EINVAL,
                         "the spec of the code is NULL or has no size; use FLYREC_CODE_SPEC");
    if (!copy_struct(spec, sizeof *spec, given, given->size))
        return error_set(error, E2BIG,
                         "the spec of the code uses something that this flyrec does not know");
    spec->guest_name = spec->guest_name ? spec->guest_name : "";
    spec->compiler = spec->compiler ? spec->compiler : "";
    return check(spec, error);
}

static int outcome(int failure, const struct error *error, int host_errno)
{
    if (failure)
        last_error_set(error);
    errno = host_errno;
    return failure;
}

int flyrec_code_add(const struct flyrec_code_spec *given)
{
    int refusal = lifecycle_refusal();
    if (refusal)
        return refusal;
    int host_errno = errno;
    lifecycle_take_over();
    struct flyrec_code_spec spec;
    struct error error;
    int failure = read_spec(given, &spec, &error);
    return outcome(failure ? failure : code_add(&own_registry, &spec, &error), &error, host_errno);
}

int flyrec_code_move(const void *from, const void *to)
{
    int refusal = lifecycle_refusal();
    if (refusal)
        return refusal;
    int host_errno = errno;
    struct error error;
    return outcome(code_move(&own_registry, (uintptr_t)from, (uintptr_t)to, &error), &error,
                   host_errno);
}

int flyrec_code_remove(const void *start)
{
    int refusal = lifecycle_refusal();
    if (refusal)
        return refusal;
    int host_errno = errno;
    struct error error;
    return outcome(code_remove(&own_registry, (uintptr_t)start, &error), &error, host_errno);
}

int flyrec_code_heap(const char *name, const void *start, size_t length)
{
    int refusal = lifecycle_refusal();
    if (refusal)
        return refusal;
    int host_errno = errno;
    lifecycle_take_over();
    struct error error;
    return outcome(code_declare_heap(&own_registry, name, (uintptr_t)start, length, &error), &error,
                   host_errno);
}
