/* Measures the walk through code without unwind entries where the truth is known: at each
 * instruction of real code it walks once with the entries, and once with the innermost function's
 * hidden. */
#include "unit.h"

#include "unwind/modules.h"
#include "unwind/own_space.h"
#include "unwind/walk.h"

#include <dlfcn.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { DEPTH = 64, TRAP_FLAG = 0x100, STRIDE = 23 };

static volatile bool is_stepping;
static struct address_space blinded;
static unsigned hidden_lookups;
static struct tally {
    unsigned steps, right, cut, wrong;
} tally;

static bool find_tables(struct address_space *space, const struct module_site *site,
                        struct cfi_tables *tables)
{
    if (!hidden_lookups)
        return own_space.find_tables(space, site, tables);
    hidden_lookups--;
    return false;
}

static void judge(const void *context)
{
    struct register_set set = { .known = (1 << CFI_REGISTERS) - 1 };
    for (unsigned i = 0; i < CFI_REGISTERS; i++)
        set.values[i] = *(const uintptr_t *)registers_slot_in_context((uintptr_t)context, i);
    raw_frame truth[DEPTH];
    raw_frame guess[DEPTH];
    struct walk_result known = walk_space(&own_space, &set, truth, DEPTH, NULL);
    hidden_lookups = 1;
    struct walk_result found = walk_space(&blinded, &set, guess, DEPTH, NULL);
    if (known.end != WALK_ROOT)
        return;
    bool agrees =
        found.count <= known.count && memcmp(guess, truth, found.count * sizeof *guess) == 0;
    ++*(!agrees ? &tally.wrong : found.end == WALK_ROOT ? &tally.right : &tally.cut);
}

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    if (tally.steps++ % STRIDE == 0)
        judge(context);
}

/* The first run binds its symbols, and leaves stale return addresses on the stack. */
static void measure(const char *name, void (*work)(void))
{
    work();
    tally = (struct tally){ 0 };
    is_stepping = true;
    raise(SIGTRAP);
    work();
    is_stepping = false;
    unsigned all = tally.right + tally.cut + tally.wrong;
    printf("guesses in %s: %u right, %u cut, %u wrong\n", name, tally.right, tally.cut,
           tally.wrong);
    assert_true(all > 1000);
    assert_true(tally.right > all * 0.85);
    assert_true(tally.wrong < all * 0.002);
}

static int compare(const void *a, const void *b)
{
    return strcoll(a, b);
}

static void use_libc(void)
{
    char texts[20][32];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        snprintf(texts[i], sizeof *texts, "%g %zx",
                 strtod("2.5e3", NULL) / (double)(i * 7 % 11 + 1), i);
    qsort(texts, COUNT_OF(texts), sizeof *texts, compare);
    regex_t pattern;
    if (regcomp(&pattern, "^(2|5)[0-9.]+ [a-f]$", REG_EXTENDED))
        abort();
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        (void)regexec(&pattern, texts[i], 0, NULL, 0);
    regfree(&pattern);
}

static void guesses_in_compiled_code(void **state)
{
    (void)state;
    measure("glibc", use_libc);
}

static void *crypto;

#define CRYPTO(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(crypto, name))

static void use_openssl(void)
{
    static uint8_t in[4 * KIB], out[8 * KIB];
    static const char *const digests[] = { "MD5", "SHA1", "SHA256", "SHA512", "SHA3-256" };
    static const char *const ciphers[] = { "AES-128-GCM", "AES-256-CBC", "AES-128-CTR",
                                           "ChaCha20-Poly1305" };
    for (size_t i = 0; i < COUNT_OF(digests); i++)
        CRYPTO(int, "EVP_Q_digest", void *, const char *, void *, void *, size_t, void *, void *)
    (NULL, digests[i], NULL, in, sizeof in, out, NULL);
    for (size_t i = 0; i < COUNT_OF(ciphers); i++) {
        void *context = CRYPTO(void *, "EVP_CIPHER_CTX_new", void)();
        void *cipher = CRYPTO(void *, "EVP_get_cipherbyname", const char *)(ciphers[i]);
        CRYPTO(int, "EVP_EncryptInit", void *, void *, void *, void *)(context, cipher, in, in);
        CRYPTO(int, "EVP_EncryptUpdate", void *, void *, int *, void *, int)
        (context, out, &(int){ 0 }, in, sizeof in);
        CRYPTO(void, "EVP_CIPHER_CTX_free", void *)(context);
    }
}

static void guesses_in_assembly(void **state)
{
    (void)state;
    assert_non_null(crypto = dlopen("libcrypto.so.3", RTLD_NOW));
    measure("OpenSSL", use_openssl);
}

int main(void)
{
    modules_init();
    blinded = (struct address_space){ own_space.read, own_space.read_code, own_space.find_module,
                                      .find_tables = find_tables };
    sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
              NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guesses_in_compiled_code),
        cmocka_unit_test(guesses_in_assembly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
