/* The collector's side of protocol/outside_request.h. */
#pragma once

#include "tools/collector/outsiders.h"

/* Answers the request at that path, if it is one. `is_late`: the run is over. */
void outside_request_take(struct outsiders *outsiders, const char *path, bool is_late);

/* The same for all in a folder, while the run lasts. */
void outside_requests_take(struct outsiders *outsiders, const char *folder);
