#include "tools/client/proc_search.h"

#include "proc/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool proc_mentions(int pid, const char *name, int separator, const char *part)
{
    char path[PROC_PATH_SIZE];
    FILE *file = fopen(process_path(path, sizeof path, pid, name), "re");
    if (!file)
        return false;
    char *piece = NULL;
    bool found = false;
    for (size_t size = 0; !found && getdelim(&piece, &size, separator, file) > 0;)
        found = strstr(piece, part);
    fclose(file);
    free(piece);
    return found;
}
