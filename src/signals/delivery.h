/* What happens to a signal that reaches flyrec's handler: it is ours, or meets the host's action as
 * it would have without flyrec. */
#pragma once

#include "signals/actions.h"

/* The two halves of signal_entry. The first returns the frame for the second, or NULL. */
SIGNAL_SAFE char *signal_dispatch(int number, siginfo_t *info, void *context, char *frame);
SIGNAL_SAFE void signal_deliver(void);

/* Around a call like sigsuspend, whose mask the kernel would have based a handler's on. `caller`
 * lies in the interposer's frame, and is NULL afterwards. Returns whether a signal of ours, and no
 * other, has ended the wait that was noted before. */
SIGNAL_SAFE bool signal_note_waiting(const void *caller, uint64_t mask);

/* Makes a signal that was taken from the kernel pending again. */
SIGNAL_SAFE void signal_send_again(int number, const siginfo_t *info);
