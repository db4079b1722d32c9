#include "capture/notice.h"

#include "capture/process_spool.h"
#include "protocol/run_notes.h"

static NOINLINE void tell_launcher(const char *text, int cause)
{
    char note[RUN_NOTE_BYTES];
    error_spell_out(note, sizeof note, text, cause);
    run_tell(note);
}

void notice(enum notice_kind kind, const char *text, int cause)
{
    uint64_t bit = UINT64_C(1) << kind;
    struct spool *spool = process_spool();
    if ((!spool && !run_is_joined()) || atomic_fetch_or(&process_page->notices, bit) & bit)
        return;
    if (!spool || !log_add_notice(spool, ticks_now(), kind, text, cause) || !process_dir.spool[0])
        tell_launcher(text, cause);
}
