/* Steps through Go's frames in another process. Its table gives each frame's size, so a function
 * without a frame pointer keeps its caller. The frame pointers lead from one stack to another. */
#pragma once

#include "tools/remote/remote_space.h"

/* For struct address_space. */
bool go_walk_step(struct walker *walker, const struct module_site *site, uintptr_t address,
                  bool *goes_on);

/* Goes on from a frame of Go's at the end of the space's copy. */
void go_walk_past_copy(struct remote_space *remote, raw_frame *out, uint32_t capacity,
                       struct walk_result *walk);
