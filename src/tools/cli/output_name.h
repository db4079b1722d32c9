/* The name of an output that the user has not named. */
#pragma once

#include "base/compiler.h"

#include <limits.h>
#include <stdbool.h>

/* Gives the input's path with `ending` in the place of .jfr and of a compressor's extension. False
 * for a stream, which has no name to go by, and if the result is too long. */
bool output_name_after(const char *input, const char *ending, char path[PATH_MAX]);

/* What a page or an export calls its input. */
const char *output_title_of(const char *input);
