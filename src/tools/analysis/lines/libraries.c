#include "tools/analysis/lines/libraries.h"

#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct libdw libdw;
struct liblzma liblzma;
struct libzstd libzstd;

static struct {
    void *(*begin)(void);
    int (*find_debuginfo)(void *client, const unsigned char *id, int size, char **path);
    void (*end)(void *client);
} debuginfod;

static bool bind_function(void *library, const char *name, void *pointer)
{
    void *function = library ? dlsym(library, name) : NULL;
    memcpy(pointer, (void *)&function, sizeof function);
    return function;
}

#define BIND(table, name) whole = whole && bind_function(library, #name, (void *)&(table).name);
#define BIND_DW(name) BIND(libdw, name)
#define BIND_LZMA(name) BIND(liblzma, name)
#define BIND_ZSTD(name) BIND(libzstd, name)

int libdw_load(struct error *error)
{
    void *library = dlopen("libdw.so.1", RTLD_NOW);
    bool whole = true;
    LIBDW_FUNCTIONS(BIND_DW)
    return whole ? 0 : error_set(error, ENOENT, "%s; install libdw, of elfutils", dlerror());
}

int liblzma_load(struct error *error)
{
    void *library = dlopen("liblzma.so.5", RTLD_NOW);
    bool whole = true;
    LIBLZMA_FUNCTIONS(BIND_LZMA)
    return whole ? 0 : error_set(error, ENOENT, "%s; install liblzma", dlerror());
}

int libzstd_load(struct error *error)
{
    void *library = dlopen("libzstd.so.1", RTLD_NOW);
    bool whole = true;
    LIBZSTD_FUNCTIONS(BIND_ZSTD)
    return whole ? 0 : error_set(error, ENOENT, "%s; install libzstd", dlerror());
}

int debuginfod_load(struct error *error)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers)
        return error_set(error, EINVAL, "--debuginfod needs a server in DEBUGINFOD_URLS");
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (bind_function(library, "debuginfod_begin", (void *)&debuginfod.begin) &&
        bind_function(library, "debuginfod_find_debuginfo", (void *)&debuginfod.find_debuginfo) &&
        bind_function(library, "debuginfod_end", (void *)&debuginfod.end))
        return 0;
    return error_set(error, ENOENT, "%s; install libdebuginfod, of elfutils", dlerror());
}

char *debuginfod_fetch(const uint8_t *build_id, size_t size)
{
    void *client = debuginfod.begin();
    if (!client)
        return NULL;
    char *path = NULL;
    file_close(debuginfod.find_debuginfo(client, build_id, (int)size, &path));
    debuginfod.end(client);
    return path;
}
