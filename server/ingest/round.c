#include "server/ingest/round.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#define SHORTEST_US (20 * MILLISECOND_US)
#define LONGEST_US (40 * MILLISECOND_US)

enum {
    FEW = 60, /* may be one vehicle's window of backlog, which goes as fast as its answers come */
    ENOUGH = 200,
};

int64_t round_length_us(size_t datagrams, int64_t gathered_us, size_t room)
{
    if (datagrams <= FEW)
        return SHORTEST_US;
    int64_t wanted = (int64_t)MIN(room, (size_t)ENOUGH);
    return CLAMP(gathered_us * wanted / (int64_t)datagrams, SHORTEST_US, LONGEST_US);
}
