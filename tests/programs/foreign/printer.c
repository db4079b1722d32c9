/* Spends its time in libc, on two threads, while a third sleeps. Usage: printer MILLISECONDS */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static clock_t end;

__attribute__((noinline)) static void *print_numbers(void *unused)
{
    char text[64];
    while (clock() < end)
        for (int i = 0; i < 10000; i++)
            snprintf(text, sizeof text, "%d %f %s", i, i * 1.5, "and some text");
    return unused;
}

__attribute__((noinline)) static void *nap(void *unused)
{
    sleep(60);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t sleeper;
    pthread_t worker;
    end = argc > 1 ? strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000) : 0;
    pthread_create(&sleeper, NULL, nap, NULL);
    pthread_create(&worker, NULL, print_numbers, NULL);
    print_numbers(NULL);
    return pthread_join(worker, NULL);
}
