#include "tools/client/proc_search.h"

#include "proc/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *proc_find_piece(int pid, const char *name, int separator, const char *part)
{
    char path[PROC_PATH_SIZE];
    FILE *file = fopen(process_path(path, sizeof path, pid, name), "re");
    if (!file)
        return NULL;
    char *piece = NULL;
    bool found = false;
    for (size_t size = 0; !found && getdelim(&piece, &size, separator, file) > 0;)
        found = strstr(piece, part);
    fclose(file);
    if (found)
        return piece;
    free(piece);
    return NULL;
}

bool proc_mentions(int pid, const char *name, int separator, const char *part)
{
    char *piece = proc_find_piece(pid, name, separator, part);
    bool found = piece;
    free(piece);
    return found;
}
