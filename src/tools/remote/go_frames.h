/* How Go lays out a frame on this processor. `depth` is what its table gives. */
#pragma once

#include "unwind/walker.h"

/* From the caller's stack pointer. With a link register, the caller's own return address is first.
 */
enum { GO_FIRST_ARGUMENT = CPU_HAS_LINK_REGISTER ? CFI_WORD : 0 };

struct cfi_rule go_rule(int32_t depth);

/* For a frame that has its return address in `slot`. */
uintptr_t go_callers_sp(uintptr_t slot, int32_t depth);

/* After the step out of a call that a signal handler has made up, undoes the rest of that. The
 * walker may refer to `room` afterwards. */
bool go_leave_injected_call(struct walker *walker, struct register_set *room);

bool go_code_ends_in_jump(const struct walker *walker, uintptr_t end);
