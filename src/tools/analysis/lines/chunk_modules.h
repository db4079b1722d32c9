/* The modules of one chunk, by the class of a native frame, and the source files that symbolize or
 * the scribe has noted. Its events are walked when the first is asked for, and only if it declares
 * flyrec.Module.
 */
#pragma once

#include "tools/analysis/lines/lines.h"
#include "tools/jfr_reader/reader.h"

#define SOURCE_FILE_EVENT "flyrec.SourceFile"
#define FUNCTION_SOURCE_EVENT "flyrec.FunctionSource"

/* Zeroed, it is ready for one chunk, which is told if memory runs out. */
struct chunk_modules {
    bool is_listed;
    struct dict by_name;
    struct dict sources; /* From a module, a NUL and a function to a struct source_frame. */
    struct buffer key, scratch;
    struct arena arena;
};

bool chunk_has_modules(const struct jfr_chunk *chunk);
bool chunk_has_sources(const struct jfr_chunk *chunk);

/* NULL if the class is no module. */
struct recorded_module *chunk_module_named(struct chunk_modules *modules, struct jfr_chunk *chunk,
                                           const char *name, size_t size);

/* Its file and its signature, which may be empty. NULL if they were not noted. */
const struct source_frame *chunk_source_of(struct chunk_modules *modules,
                                           const struct recorded_module *module,
                                           const char *function);

void chunk_modules_free(struct chunk_modules *modules);
