#include "agent/source/thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool thread_init(thread *self, error *err)
{
    *self = (thread){.stop = eventfd(0, EFD_CLOEXEC)};
    return self->stop >= 0 || error_errno(err, "cannot start a thread");
}

bool thread_start(thread *self, void *(*run)(void *), void *argument, error *err)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&self->id, NULL, run, argument);
    self->started = errno == 0 || error_errno(err, "cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return self->started;
}

void thread_end(thread *self)
{
    if (self->started) {
        eventfd_write(self->stop, 1);
        pthread_join(self->id, NULL);
    }
    close(self->stop);
    *self = (thread){.stop = -1};
}
