/* Runs libtracer.c on a thread: its own copy, a library's that is loaded already, or the one in the
 * library that it is given. */
#include "burn.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *work = dlsym(dlopen(argc > 1 ? argv[1] : NULL, RTLD_NOW), "trace_work");
    REQUIRE(work);
    return pthread_join(start_thread((void *(*)(void *))work, NULL), NULL);
}
