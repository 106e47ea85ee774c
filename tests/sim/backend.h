/* The server from its journal on: the real worker, pipelines, applications and history, driven as
 * server/stream/worker_thread.c and upkeep.c drive them, but without their threads.
 */
#pragma once

#include "server/stream/worker.h"
#include "tests/sim/machine.h"

typedef struct {
    stream_settings settings;
    app_environment apps;
    void (*watch)(const journal_group *group); /* may be NULL */
    bool defers_applications;

    const char *folder;
    journal *journal;
    pipeline_host host;
    history *upkeep_store;
    worker *worker; /* NULL after a failure, until the next turn */
    journal_reader *reader;
} backend;

/* Making a server's databases would take a third of a seed's time, so most start from copies. Call
 * the first once, before any seed. */
void backend_prepare_blank(void);
void backend_install_blank(machine *host);

/* `self` has its first three fields. After a failure, close it. */
bool backend_open(backend *self, const char *folder, error *err);
void backend_close(backend *self);

/* Takes all that the journal has, and tends the worker. A failure drops the worker. */
bool backend_turn(backend *self, error *err);
bool backend_upkeep(backend *self, error *err);
/* Turns until all is saved and the applications have caught up. Nothing may fail. */
void backend_settle(backend *self);
