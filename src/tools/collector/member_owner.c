/* How a member's subject and repository reach its process. */
#include "event_types/scribe.h"
#include "spool/keeper_writes.h"
#include "spool/log.h"
#include "tools/collector/member.h"
#include "tools/remote/remote_code.h"
#include "tools/remote/remote_threads.h"

static struct member *member_of(struct subject *subject)
{
    return (struct member *)subject;
}

static struct spool *spool(struct subject *subject)
{
    return &member_of(subject)->spool;
}

static void emit(struct subject *subject, enum builtin_id id, uint64_t ticks, const void *values)
{
    const struct builtin_type *type;
    for (size_t i = 0; (type = builtin_type_at(i)); i++)
        if (type->declaration.id == id && member_of(subject)->enabled >> i & 1)
            spool_add_event(spool(subject), &type->declaration, values, ticks);
}

/* The open gates make even a host that only waits take the settings up. */
static void publish(struct member *member, const struct capture_settings *capture)
{
    struct spool_control *control = member_control(member);
    control->generation = ++member->generation;
    atomic_thread_fence(memory_order_release); /* Pairs with the fence in the host's take_up. */
    memcpy(&control->settings, capture, capture_settings_size(capture));
    control->generation = ++member->generation;
    for (size_t kind = 0; kind < WAIT_GATES; kind++)
        control->gates[kind] = GATE_OPEN;
}

static void apply(struct subject *subject, const struct capture_settings *capture,
                  UNUSED const struct wanted_settings *wanted)
{
    struct member *member = member_of(subject);
    member->enabled = 0;
    for (size_t i = 0; i < CAPTURE_EVENTS; i++)
        member->enabled |= (uint64_t)capture->events[i].enabled << i;
    if (member->is_adopted && (!member->has_ended || member->is_outside))
        publish(member, capture);
    if (member->is_outside && capture->is_recording)
        member->spool.header->silenced = capture_silenced(capture, SCRIBE_EVENT_COUNT);
}

static void visit_events(UNUSED struct subject *subject, subject_event_visitor *visit,
                         void *context)
{
    const struct builtin_type *type;
    for (size_t i = 0; (type = builtin_type_at(i)); i++)
        visit(&(struct subject_event){ builtin_type_as_known(type), type->declaration.id,
                                       type->declaration.label },
              context);
}

static struct sampler_status sampler_status(struct subject *subject)
{
    uint64_t period_ns =
        subject->sample_period_ns ? MAX(subject->sample_period_ns, SHORTEST_PERIOD_NS) : 0;
    if (member_of(subject)->is_outside)
        return (struct sampler_status){ period_ns, period_ns, member_of(subject)->engine, 0 };
    int state =
        period_ns && period_ns < jiffy_ns() ? member_control(member_of(subject))->perf_state : 0;
    uint64_t real_ns = period_ns && state <= 0 ? MAX(period_ns, jiffy_ns()) : period_ns;
    return (struct sampler_status){ period_ns, real_ns, state > 0 ? "perf" : "timer",
                                    MIN(state, 0) };
}

static uint64_t recorder_cpu_ns(UNUSED struct subject *subject)
{
    return 0;
}

static struct compiler_view *code_view(struct subject *subject)
{
    return remote_code_view(member_of(subject)->code);
}

/* The kernel shows the registers of a process that was root's only to root. */
static int print_threads(struct subject *subject, struct call *call)
{
    struct member *member = member_of(subject);
    if (member->identity.may_inspect)
        identity_resume_own();
    int result = remote_thread_print(
        call, &(struct remote_process){ subject->pid, remote_code_index(member->code),
                                        &member->run->cache, .spool = &member->spool });
    identity_resume_own();
    identity_assume(&member->identity);
    return result;
}

static bool is_command(struct subject *subject)
{
    return member_of(subject)->is_command;
}

const struct subject_owner member_owner = {
    .spool = spool,
    .emit = emit,
    .apply = apply,
    .visit_events = visit_events,
    .sampler_status = sampler_status,
    .recorder_cpu_ns = recorder_cpu_ns,
    .code_view = code_view,
    .print_threads = print_threads,
    .is_command = is_command,
};

static struct member *member_with(struct repository *repository)
{
    return (struct member *)((char *)repository - offsetof(struct member, subject.repository));
}

static struct spool *repository_spool(struct repository *repository)
{
    return &member_with(repository)->spool;
}

static void notice(struct repository *repository, enum notice_kind kind, const char *text,
                   int cause)
{
    struct member *member = member_with(repository);
    uint64_t bit = UINT64_C(1) << kind;
    if (member->notices & bit)
        return;
    member->notices |= bit;
    log_add_notice(&member->spool, ticks_now(), kind, text, cause);
}

static void update_code_names(struct repository *repository)
{
    remote_code_catch_up(member_with(repository)->code);
}

const struct repository_owner member_repository_owner = { repository_spool, notice,
                                                          update_code_names };
