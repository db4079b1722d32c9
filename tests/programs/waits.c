/* Waits in each way that is recorded, and prints what each call gave. It is built fortified. */
#undef _FORTIFY_SOURCE
#define _FORTIFY_SOURCE 2 // NOLINT

#include "burn.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

/* The oldest version of the condition variable, which has another layout. */
#ifdef __x86_64__
__asm__(".symver old_cond_init, pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver old_cond_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
#endif
int old_cond_init(void **condition, const void *attributes);
int old_cond_timedwait(void **condition, pthread_mutex_t *mutex, const struct timespec *until);

#define SHOW(call)                                            \
    do {                                                      \
        errno = EDOM;                                         \
        long result_ = (call);                                \
        printf("%s: %ld, errno %d\n", #call, result_, errno); \
    } while (0)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static int ends[2];
static volatile size_t some_bytes = 5;

static struct timespec soon(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += 60000000;
    time.tv_sec += time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return time;
}

/* Until the main thread is asleep in its call, and then for a while longer. */
static void let_it_wait(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", getpid());
    for (char state = 0; state != 'S'; sched_yield()) {
        FILE *file = fopen(path, "r");
        REQUIRE(file && fscanf(file, "%*s %*s %c", &state) == 1 && fclose(file) == 0);
    }
    burn(60);
}

static void *hold_locks(void *unused)
{
    pthread_setname_np(pthread_self(), "holder");
    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    burn(30);
    sem_post(&semaphore);
    let_it_wait();
    pthread_mutex_unlock(&mutex);
    let_it_wait();
    let_it_wait();
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

FRAME static void on_locks(void)
{
    pthread_t holder = start_thread(hold_locks, NULL);
    while (sem_trywait(&semaphore))
        sched_yield();
    SHOW(pthread_mutex_lock(&mutex));
    SHOW(pthread_rwlock_rdlock(&rwlock));
    pthread_join(holder, NULL);
    fprintf(stderr, "mutex %lu\n", (unsigned long)&mutex);
}

FRAME static void on_timeouts(void)
{
    struct timespec until = soon();
    SHOW(pthread_cond_timedwait(&condition, &mutex, &until));
    until = soon();
    SHOW(sem_timedwait(&semaphore, &until));
    SHOW(usleep(60000));
    SHOW(usleep(1));

#ifdef __x86_64__
    void *old_condition[2] = { NULL, &mutex };
    old_cond_init(old_condition, NULL);
    until = soon();
    SHOW(old_cond_timedwait(old_condition, &mutex, &until));
    SHOW(old_condition[1] == &mutex);
#endif
}

static void *write_late(void *unused)
{
    let_it_wait();
    REQUIRE(write(ends[1], "hello", 5) == 5);
    return unused;
}

FRAME static void on_read(void)
{
    char bytes[16];
    pthread_t writer = start_thread(write_late, NULL);
    SHOW(read(ends[0], bytes, some_bytes));
    pthread_join(writer, NULL);
}

FRAME static void on_sockets(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    int server = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(server, &address, sizeof address) == 0 && listen(server, 1) == 0);
    getsockname(server, &address, &(socklen_t){ sizeof address });
    fprintf(stderr, "port %d\n", ntohs(address.sin_port));
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    SHOW(connect(ends[0], &address, sizeof address));
    ends[1] = accept(server, NULL, NULL);
    on_read();

    static char flood[1 << 16];
    struct timeval patience = { 0, 60000 };
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SHOW(recv(ends[0], flood, some_bytes, 0));
    while (send(ends[0], flood, sizeof flood, 0) > 0)
        continue;
    KEEP_FRAME();
}

FRAME static void on_files(void)
{
    REQUIRE(mkfifo("fifo", 0600) == 0 && (ends[0] = ends[1] = open("fifo", O_RDWR)) >= 0);
    on_read();
    int fd = open("data", O_WRONLY | O_CREAT, 0600);
    SHOW(pwrite(fd, "abc", 3, 0));
    SHOW(fdatasync(fd));
    SHOW(read(fd, &fd, 1));
    SHOW(connect(fd, (struct sockaddr *)8, 16));
    SHOW(unlink("fifo"));
}

static void say_cleaned(void *unused)
{
    (void)unused;
    puts("cleaned up");
}

static void *wait_for_ever(void *unused)
{
    char byte;
    pthread_cleanup_push(say_cleaned, NULL);
    pthread_barrier_wait(&barrier);
    if (unused)
        sem_wait(&semaphore);
    else
        REQUIRE(read(ends[0], &byte, 1) < 0);
    pthread_cleanup_pop(0);
    return NULL;
}

static void on_cancel(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    for (int by_semaphore = 0; by_semaphore < 2; by_semaphore++) {
        void *result;
        pthread_t thread = start_thread(wait_for_ever, by_semaphore ? &semaphore : NULL);
        pthread_barrier_wait(&barrier);
        pthread_cancel(thread);
        SHOW(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
}

static void *die_holding(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

static void on_odd_mutexes(void)
{
    pthread_mutex_t lock;
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&lock, &kind);
    SHOW(pthread_mutex_lock(&lock));
    SHOW(pthread_mutex_lock(&lock));
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lock, &kind);
    pthread_join(start_thread(die_holding, &lock), NULL);
    SHOW(pthread_mutex_lock(&lock));
    pthread_mutex_unlock(&lock);
    SHOW(pthread_mutex_lock(&lock));
    SHOW(pthread_mutex_lock(&lock));
}

int main(int argc, char **argv)
{
    char small[2];
    if (argc > 1 && strcmp(argv[1], "overflow") == 0)
        return (int)read(STDIN_FILENO, small, some_bytes);
    for (int i = 0; argc > 1 && i < 300; i++)
        usleep(1000);
    if (argc > 1)
        return 0;
    sem_init(&semaphore, 0, 0);
    on_locks();
    on_timeouts();
    on_sockets();
    on_files();
    on_cancel();
    on_odd_mutexes();
    return 0;
}
