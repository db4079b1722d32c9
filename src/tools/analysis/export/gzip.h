#pragma once

#include "base/buffer.h"

#include <zlib.h>

/* False when out of memory. Otherwise end it with deflateEnd. */
bool gzip_open(z_stream *stream, int level);

/* Compresses `in` into `out`, and leaves it empty. */
void gzip_move(z_stream *stream, struct buffer *out, struct buffer *in, bool is_last);
