#include "sources/engine/mailboxes.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

static void wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

static struct error *answer(const struct mail_service *service, struct ledger_mailbox *mailbox)
{
    mailbox->hook_count = 0;
    if (service->only)
        TRY(only_answer(service->only, mailbox));
    return service->data_files ? data_files_answer(service->data_files, mailbox) : NULL;
}

static void *serve(void *context)
{
    struct mail_service *service = context;
    struct ledger_header *header = service->header;
    for (;;) {
        uint32_t rings = header->doorbell;
        if (service->stopping)
            return NULL;
        for (size_t i = 0; i < LEDGER_MAILBOXES; i++) {
            struct ledger_mailbox *mailbox = &header->mailboxes[i];
            if (mailbox->state != LEDGER_MAILBOX_ASKED)
                continue;
            service->error = answer(service, mailbox);
            if (service->error) {
                kill(service->program, SIGKILL);
                return NULL;
            }
            mailbox->state = LEDGER_MAILBOX_ANSWERED;
            wake(&mailbox->state);
        }
        syscall(SYS_futex, &header->doorbell, FUTEX_WAIT, rings, NULL);
    }
}

struct error *mail_service_start(struct mail_service *service)
{
    /* Signals are the launcher's business. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&service->thread, NULL, serve, service);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        return NULL;
    kill(service->program, SIGKILL);
    return error_from_errno(failure, "raise the limits (ulimit -u, ulimit -v)",
                            "cannot start a thread to answer the engine");
}

struct error *mail_service_stop(struct mail_service *service)
{
    struct ledger_header *header = service->header;
    service->stopping = true;
    header->doorbell++;
    wake(&header->doorbell);
    pthread_join(service->thread, NULL);
    header->closed = 1;
    for (size_t i = 0; i < LEDGER_MAILBOXES; i++)
        wake(&header->mailboxes[i].state);
    return service->error;
}
