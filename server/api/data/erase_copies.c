#include "server/api/data/erase_copies.h"

#include "server/learning/learners.h"
#include "server/sink/sinks.h"

bool erase_copies(const services *parts, uint32_t vehicle, error *err)
{
    return learners_forget(parts->learners, vehicle, err) &&
           sinks_forget(parts->sinks, vehicle, err);
}
