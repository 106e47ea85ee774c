#include "server/api/data/erase_copies.h"

#include "server/news.h"
#include "server/sink/office.h"

bool erase_copies(const services *parts, uint32_t vehicle, error *err)
{
    if (!news_announce(parts, NEWS_ERASURE, vehicle, err))
        return false;
    sink_answer answer =
        sink_office_ask(parts->sinks, &(sink_request){SINKS_FORGET, .vehicle = vehicle});
    *err = answer.err;
    return answer.result == REGISTRY_OK;
}
