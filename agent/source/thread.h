/* A thread that takes no signals, and runs until a descriptor tells it to stop. */
#pragma once

#include "common/base/error.h"

#include <pthread.h>

typedef struct {
    pthread_t id;
    bool started;
    int stop; /* becomes readable */
} thread;

bool thread_init(thread *self, error *err);
bool thread_start(thread *self, void *(*run)(void *), void *argument, error *err);
/* Waits for it to end. Also for one that could not be started. */
void thread_end(thread *self);
