/* The C half of calls_c. It uses the frame pointer's register for something else. */
long work_in_c(long rounds);
void other_work_in_c(long rounds);
void call_back(void);
void backInGo(void); // NOLINT: Go's name

static inline __attribute__((always_inline)) long count_down(long rounds)
{
    __asm__ volatile("1: mov %0, %%rbp; dec %0; jnz 1b" : "+r"(rounds) : : "rbp");
    return rounds;
}

long work_in_c(long rounds)
{
    return count_down(rounds);
}

void other_work_in_c(long rounds)
{
    count_down(rounds);
}

void call_back(void)
{
    backInGo();
    __asm__ volatile("");
}
