#include "tools/tree/tree_ask.h"

#include "base/text.h"

#include <errno.h>
#include <unistd.h>

enum { LEAST_PATIENCE_MS = 100 };

bool round_ask(struct round *round, const struct census_process *process, struct request request,
               struct reply *reply)
{
    struct target target;
    *reply = (struct reply){ .file = -1, .connection = -1 };
    if (!process->visible_pid || target_find(process->visible_pid, &target, NULL))
        return false;
    target.skips_waiting = true;
    target.collector = getpid();
    request.patience_ms = round->patience_ms;
    struct error error;
    int failure = client_ask(&target, &request, reply, &error);
    if (failure == -ETIMEDOUT)
        round->patience_ms = MAX(round->patience_ms / 2, LEAST_PATIENCE_MS);
    if (failure)
        round->silent += failure != -ESRCH;
    else if (!reply->failed)
        round->answered++;
    else if (!round->refused++)
        buffer_add(&round->refusal, reply->text.data, reply->text.size);
    return !failure && !reply->failed;
}

bool round_tell(struct round *round, const struct census_process *process, const char *command,
                const char *folder)
{
    struct reply reply;
    bool is_done = round_ask(round, process,
                             (struct request){ OPERATION_RUN, command, .folder = folder }, &reply);
    reply_free(&reply);
    return is_done;
}

void tree_copy_words(struct buffer *command, const struct call *call, const char *const *left_out)
{
    struct buffer key = { 0 };
    const struct word *words = BUFFER_ITEMS(&call->words, struct word);
    for (size_t i = 0; i < BUFFER_COUNT(&call->words, struct word); i++) {
        const char *const *match = left_out;
        while (*match && !text_equal(*match, words[i].key))
            match++;
        if (*match)
            continue;
        buffer_clear(&key);
        buffer_printf(&key, "%s%s%s", words[i].key, words[i].value ? "=" : "",
                      words[i].value ? words[i].value : "");
        client_add_word(command, "", buffer_text(&key));
    }
    command->failed |= key.failed;
    buffer_free(&key);
}

int round_fail(struct round *round, struct call *call)
{
    if (!round->refused)
        return call_fail(call, ESRCH, "No process of the tree answers.");
    reply_add_printable(&call->reply, &round->refusal);
    return -EINVAL;
}

void round_tell_of_silent(const struct round *round, struct call *call, const char *consequence)
{
    if (round->silent)
        call_line(call, "%zu process%s did not answer%s.", round->silent,
                  round->silent == 1 ? "" : "es", consequence);
}

void round_free(struct round *round)
{
    buffer_free(&round->refusal);
}
