#include "tools/launcher/program_check.h"

#include "elf/program.h"

#include <errno.h>
#include <fcntl.h>

#define IGNORES_PRELOAD ", so the loader would ignore LD_PRELOAD; "

static const char *const remedies[PROGRAM_FOREIGN + 1] = {
    [PROGRAM_SET_USER_ID] = IGNORES_PRELOAD "run flyrec as its owner, or record a plain copy",
    [PROGRAM_SET_GROUP_ID] = IGNORES_PRELOAD "run flyrec in its group, or record a plain copy",
    [PROGRAM_CAPABILITIES] = IGNORES_PRELOAD "run flyrec as root, or record a plain copy",
};

int program_check(const char *path, struct error *error)
{
    struct program program = { 0 };
    program_examine(AT_FDCWD, path, &program);
    const char *kind = program_obstacle_text(program.obstacle);
    const char *remedy = remedies[program.obstacle];
    if (!remedy)
        return 0;
    return error_set(error, ENOTSUP, "cannot record %s: %s%s %s%s", path,
                     program.interpreter[0] ? "its interpreter " : "it", program.interpreter, kind,
                     remedy);
}
