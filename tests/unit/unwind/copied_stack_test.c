/* A walk with nothing but a copy of a stack and the files of its modules, as from outside. */
#include "unit.h"

#include "unwind/address_space.h"
#include "unwind/walk.h"

#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_MODULES = 16, MAX_FRAMES = 64, STACK_BYTES = 1 << 20, DEPTH = 5 };

static struct snapshot {
    struct address_space space;
    struct register_set registers;
    uintptr_t stack_start, stack_end;
    uint8_t stack[STACK_BYTES];

    struct module {
        uintptr_t bias, code_start, code_end;
        const uint8_t *code; /* These two point into a mapping of the file. */
        struct cfi_tables tables;
    } modules[MAX_MODULES];
    size_t module_count;

    void *expected[MAX_FRAMES]; /* What libgcc's unwinder found. */
    int expected_count;
} snapshot;

static int add_module(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *context)
{
    int fd = open(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", O_RDONLY);
    if (fd < 0)
        return 0;
    const uint8_t *file = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Phdr *first = (const Elf64_Phdr *)(file + header->e_phoff);
    const Elf64_Phdr *end = first + header->e_phnum;
    uint64_t index_address = 0;
    for (const Elf64_Phdr *each = first; each < end; each++)
        if (each->p_type == PT_GNU_EH_FRAME)
            index_address = each->p_vaddr;

    struct module *module = &snapshot.modules[snapshot.module_count++];
    module->bias = info->dlpi_addr;
    for (const Elf64_Phdr *each = first; each < end; each++) {
        if (each->p_type == PT_LOAD && each->p_flags & PF_X) {
            module->code = file + each->p_offset;
            module->code_start = module->bias + each->p_vaddr;
            module->code_end = module->code_start + each->p_filesz;
        }
        if (each->p_type == PT_LOAD && index_address - each->p_vaddr < each->p_filesz)
            module->tables = (struct cfi_tables){ file + each->p_offset, each->p_filesz,
                                                  each->p_vaddr, .header_address = index_address };
    }
    return snapshot.module_count == MAX_MODULES;
}

static const struct module *module_at(uintptr_t address)
{
    for (size_t i = 0; i < snapshot.module_count; i++)
        if (address >= snapshot.modules[i].code_start && address < snapshot.modules[i].code_end)
            return &snapshot.modules[i];
    return NULL;
}

static bool read_copy(UNUSED struct address_space *space, void *to, uintptr_t from, size_t size)
{
    const struct module *module = module_at(from);
    if (module && from + size <= module->code_end)
        return memcpy(to, module->code + (from - module->code_start), size);
    return from >= snapshot.stack_start && from + size <= snapshot.stack_end &&
           memcpy(to, snapshot.stack + (from - snapshot.stack_start), size);
}

static bool find_module(UNUSED struct address_space *space, uintptr_t address,
                        struct module_site *site, UNUSED struct module_gap *gap)
{
    const struct module *module = module_at(address);
    unsigned id = module ? (unsigned)(module - snapshot.modules) + 1 : 0;
    if (module)
        *site = (struct module_site){ frame_make(id, 0) - module->bias, .is_permanent = true };
    return module;
}

static bool find_tables(UNUSED struct address_space *space, const struct module_site *site,
                        struct cfi_tables *tables)
{
    *tables = snapshot.modules[placement_id(site->placement) - 1].tables;
    return true;
}

READS_FOREIGN_MEMORY static NOINLINE void take_snapshot(void)
{
    struct registers here = registers_of_caller();
    snapshot.registers.values[CFI_PC] = here.pc;
    snapshot.registers.values[CFI_SP] = snapshot.stack_start = here.sp;
    snapshot.registers.values[CFI_FP] = here.fp;
    snapshot.registers.known =
        UINT64_C(1) << CFI_PC | UINT64_C(1) << CFI_SP | UINT64_C(1) << CFI_FP;
    for (uintptr_t at = here.sp; at < snapshot.stack_end; at++)
        snapshot.stack[at - here.sp] = *(const volatile uint8_t *)at;
    snapshot.expected_count = backtrace(snapshot.expected, MAX_FRAMES);
}

static NOINLINE void descend(unsigned depth)
{
    volatile char *room =
        __builtin_alloca(16 + 40 * (size_t)depth); /* So it needs a frame pointer. */
    room[0] = 0;
    if (depth)
        descend(depth - 1);
    else
        take_snapshot();
    room[1] = 0;
}

static void *run(UNUSED void *unused)
{
    descend(DEPTH);
    return NULL;
}

/* The thread has ended and its stack is unmapped before any walk. */
static void prepare(void)
{
    uint8_t *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    snapshot.stack_end = (uintptr_t)stack + STACK_BYTES;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, NULL) || pthread_join(thread, NULL))
        abort();
    dl_iterate_phdr(add_module, NULL);
    munmap(stack, STACK_BYTES);
    snapshot.space = (struct address_space){ .read = read_copy,
                                             .read_code = read_copy,
                                             .find_module = find_module,
                                             .find_tables = find_tables };
}

static void finds_what_libgcc_found_in_the_living_thread(UNUSED void **state)
{
    raw_frame frames[MAX_FRAMES];
    struct walk_result walk =
        walk_space(&snapshot.space, &snapshot.registers, frames, MAX_FRAMES, NULL);
    assert_int_equal(walk.end, WALK_ROOT);
    assert_in_range(walk.count, DEPTH + 3, snapshot.expected_count - 1);
    void **expected = snapshot.expected + snapshot.expected_count - walk.count;
    for (uint32_t i = 0; i < walk.count; i++) {
        uintptr_t bias = snapshot.modules[frame_module(frames[i]) - 1].bias;
        assert_int_equal(bias + frame_address(frames[i]) + (i > 0), (uintptr_t)expected[i]);
    }
}

static void a_copy_that_was_cut_gives_a_cut_stack(UNUSED void **state)
{
    raw_frame frames[MAX_FRAMES];
    uintptr_t whole_end = snapshot.stack_end;
    snapshot.stack_end = snapshot.stack_start + 256;
    struct walk_result walk =
        walk_space(&snapshot.space, &snapshot.registers, frames, MAX_FRAMES, NULL);
    snapshot.stack_end = whole_end;
    assert_int_equal(walk.end, WALK_OFF_STACK);
    assert_in_range(walk.count, 1, DEPTH);
}

static void a_missing_frame_pointer_is_not_guessed(UNUSED void **state)
{
    raw_frame frames[MAX_FRAMES];
    struct register_set registers = snapshot.registers;
    registers.known &= ~(UINT64_C(1) << CFI_FP);
    struct walk_result walk = walk_space(&snapshot.space, &registers, frames, MAX_FRAMES, NULL);
    assert_int_not_equal(walk.end, WALK_ROOT);
    assert_int_equal(walk.count, 1);
}

int main(void)
{
    prepare();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_what_libgcc_found_in_the_living_thread),
        cmocka_unit_test(a_copy_that_was_cut_gives_a_cut_stack),
        cmocka_unit_test(a_missing_frame_pointer_is_not_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
