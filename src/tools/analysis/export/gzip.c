#include "tools/analysis/export/gzip.h"

enum { GZIP_WINDOW = 16 + MAX_WBITS, USUAL_MEMORY_LEVEL = 8, PIECE_BYTES = 32 * KIB };

bool gzip_open(z_stream *stream, int level)
{
    *stream = (z_stream){ 0 };
    return deflateInit2(stream, level, Z_DEFLATED, GZIP_WINDOW, USUAL_MEMORY_LEVEL,
                        Z_DEFAULT_STRATEGY) == Z_OK;
}

void gzip_move(z_stream *stream, struct buffer *out, struct buffer *in, bool is_last)
{
    stream->next_in = in->data;
    stream->avail_in = (uInt)in->size;
    out->failed |= in->failed;
    do {
        stream->next_out = buffer_reserve(out, PIECE_BYTES);
        if (!stream->next_out)
            break;
        stream->avail_out = PIECE_BYTES;
        deflate(stream, is_last ? Z_FINISH : Z_NO_FLUSH);
        out->size += PIECE_BYTES - stream->avail_out;
    } while (!stream->avail_out);
    buffer_clear(in);
}
