/* A wait that no step of the wall clock disturbs. */
#pragma once

#include "common/base/clock.h"

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

static inline struct timespec deadline_after(int64_t wait_us)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    int64_t deadline_us = deadline.tv_nsec / 1000 + wait_us;
    deadline.tv_sec += (time_t)(deadline_us / SECOND_US);
    deadline.tv_nsec = (long)(deadline_us % SECOND_US) * 1000;
    return deadline;
}

/* May return early, as any wait on a condition. */
static inline void wait_on(pthread_cond_t *condition, pthread_mutex_t *held, int64_t wait_us)
{
    struct timespec deadline = deadline_after(wait_us);
    pthread_cond_clockwait(condition, held, CLOCK_MONOTONIC, &deadline);
}

/* False if the lock was not to be had in that time. */
static inline bool lock_within(pthread_mutex_t *lock, int64_t wait_us)
{
    struct timespec deadline = deadline_after(wait_us);
    if (pthread_mutex_clocklock(lock, CLOCK_MONOTONIC, &deadline) != 0)
        return false;
#ifdef __SANITIZE_THREAD__ /* gcc 12's does not know that call */
    __tsan_mutex_pre_lock(lock, __tsan_mutex_try_lock);
    __tsan_mutex_post_lock(lock, __tsan_mutex_try_lock, 0);
#endif
    return true;
}
