/* A thread that feeds one worker from the journal, and starts it over from its checkpoints after a
 * failure. Every call is safe from any other thread.
 */
#pragma once

#include "common/base/pulse.h"
#include "server/stream/worker.h"

typedef struct worker_thread worker_thread;

/* Copies `host`, and takes its connection to history. */
worker_thread *worker_thread_start(const pipeline_host *host, journal *source,
                                   partition_set partitions, error *err);
/* Returns at once. Calls that wait for the thread give up. */
void worker_thread_interrupt(worker_thread *self);
/* With `saves`, saves every vehicle. Gives the last counters. */
stream_counters worker_thread_stop(worker_thread *self, bool saves);

/* Holds the thread, once it has taken the journal through `wanted`, and lends its worker. Fails
 * after a minute, saying how far behind it is. */
worker *worker_thread_enter(worker_thread *self, journal_position wanted, error *err);
/* Lets the thread go on. If the worker has failed, with `err`, it starts over. Gives `worked`. */
bool worker_thread_leave(worker_thread *self, bool worked, const error *err);

/* Until the applications have no history left to run over: those of one vehicle, or with NULL of
 * all. Fails after a minute. */
bool worker_thread_await_applications(worker_thread *self, const uint32_t *vehicle, error *err);

/* While the thread hangs, they are those of the last call. */
stream_counters worker_thread_counters(worker_thread *self);

/* What can be read and set without waiting for the thread. */
typedef struct {
    pulse taking, saving;
    _Atomic journal_position position;
    _Atomic int64_t current_us; /* UTC: it has taken all that was received before */
    _Atomic bool is_replaying;  /* it has not reached the journal's end since its worker opened */
    _Atomic int64_t failed_us;  /* by clock_boot_us; 0 for never */
    _Atomic bool must_defer_applications;
} worker_gauges;

worker_gauges *worker_thread_gauges(worker_thread *self);
