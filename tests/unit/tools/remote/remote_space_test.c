#include "tools/remote/remote_space.h"

#include "unit.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

/* As lld lays a file out whose code begins in its first page: both mappings start at its header. */
static void code_that_is_mapped_from_the_start_of_its_file_keeps_the_files_bias(UNUSED void **state)
{
    const size_t page = (size_t)getpagesize();
    const size_t code_at = KIB;
    const struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[2];
    } file = {
        { { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
          ET_DYN,
          CPU_ELF_MACHINE,
          EV_CURRENT,
          .e_phoff = sizeof(Elf64_Ehdr),
          .e_ehsize = sizeof(Elf64_Ehdr),
          .e_phentsize = sizeof(Elf64_Phdr),
          .e_phnum = 2 },
        { { PT_LOAD, PF_R, .p_filesz = code_at, .p_memsz = code_at, .p_align = page },
          { PT_LOAD, PF_R | PF_X, code_at, page + code_at, .p_filesz = 3 * page,
            .p_memsz = 3 * page, .p_align = page } },
    };
    int fd = memfd_create("packed.so", 0);
    assert_int_equal(write(fd, &file, sizeof file), sizeof file);
    assert_int_equal(ftruncate(fd, (off_t)(4 * page)), 0);
    char *base = mmap(NULL, 5 * page, PROT_READ, MAP_PRIVATE, fd, 0);
    assert_ptr_equal(
        mmap(base + page, 4 * page, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0),
        base + page);

    struct remote_space remote;
    remote_space_open(&remote, getpid(), NULL);
    for (size_t at = page + code_at; at < 4 * page; at += page) {
        struct module_site site;
        assert_true(remote.space.find_module(&remote.space, (uintptr_t)base + at, &site, NULL));
        assert_int_equal(placement_bias(site.placement), (uintptr_t)base);
    }
    remote_space_forget(&remote);
    munmap(base, 5 * page);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_that_is_mapped_from_the_start_of_its_file_keeps_the_files_bias),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
