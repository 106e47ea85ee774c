#include "server/stream/chore.h"

enum { SMALL_FLEET = 2000 };

static bool work_on(worker *held, const chore *asked, chore_answer *answer, error *err)
{
    switch (asked->kind) {
    case CHORE_STATUS:
        answer->status = pipeline_status(worker_pipeline(held, asked->vehicle));
        return true;
    case CHORE_LATEST:
        pipeline_latest(worker_pipeline(held, asked->vehicle), &answer->latest);
        return true;
    case CHORE_SAVE:
        return worker_save(held, asked->vehicle, err);
    case CHORE_ERASE:
        return worker_erase(held, asked->vehicle, err);
    case CHORE_SAVE_ALL:
    case CHORE_SAVE_FEW:
        return worker_save_all(held, err);
    default:
        return true;
    }
}

bool chore_do(worker_thread *thread, const chore *asked, chore_answer *answer, error *err)
{
    worker *held = worker_thread_enter(thread, asked->position, err);
    if (!held)
        return false;
    if (asked->kind == CHORE_SAVE_FEW && worker_count_vehicles(held) > SMALL_FLEET)
        return worker_thread_leave(thread, true, err);
    if (!worker_thread_leave(thread, work_on(held, asked, answer, err), err))
        return false;
    if (asked->kind == CHORE_SAVE)
        return worker_thread_await_applications(thread, &asked->vehicle, err);
    return asked->kind != CHORE_SAVE_FEW || worker_thread_await_applications(thread, NULL, err);
}
