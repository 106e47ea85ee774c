/* ThreadSanitizer does not know C11's threads, which librdkafka uses, and crashes in one. These
 * take their place in the server's test build. glibc's types are those of pthreads. */
#include "common/base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <threads.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

typedef struct {
    thrd_start_t run;
    void *argument;
} beginning;

static int result_of(int status)
{
    return status == 0 ? thrd_success : status == ETIMEDOUT ? thrd_timedout : thrd_error;
}

static void *begin(void *context)
{
    beginning own = *(beginning *)context;
    free(context);
    return (void *)(intptr_t)own.run(own.argument); /* NOLINT(performance-no-int-to-ptr) */
}

int thrd_create(thrd_t *thread, thrd_start_t run, void *argument)
{
    void *context = memory_copy(&(beginning){run, argument}, sizeof(beginning));
    return result_of(pthread_create(thread, NULL, begin, context));
}

int thrd_join(thrd_t thread, int *result)
{
    void *returned = NULL;
    int status = pthread_join(thread, &returned);
    if (result)
        *result = (int)(intptr_t)returned;
    return result_of(status);
}

void call_once(once_flag *flag, void (*run)(void))
{
    pthread_once((pthread_once_t *)flag, run);
}

int mtx_lock(mtx_t *mutex)
{
    return result_of(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return result_of(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return result_of(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *until)
{
    return result_of(
        pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, until));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
