/* The environment, as OpenTelemetry's specification reads it. */
#pragma once

#include "base/buffer.h"

/* NULL if it is unset or empty. */
const char *variable(const char *name);

/* OTEL_EXPORTER_OTLP_PROFILES_NAME, or else OTEL_EXPORTER_OTLP_NAME. */
const char *otlp_variable(const char *name);

/* Replaces what `out` holds. Outer blanks are left out. */
void percent_decode(struct buffer *out, const char *at, const char *end);

/* Takes the next of "KEY=VALUE,...", without outer blanks and with each %XX decoded. False at the
 * end. One without an equals sign gives an empty key. */
bool variable_next_pair(const char **list, struct buffer *key, struct buffer *value);
