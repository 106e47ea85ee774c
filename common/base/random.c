#include "common/base/random.h"

#include "common/base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

void random_secure(void *data, size_t size)
{
    for (size_t filled = 0; filled < size;) {
        ssize_t count = getrandom((char *)data + filled, size - filled, 0);
        if (count < 0 && errno != EINTR) {
            log_error("the system gives no random numbers");
            abort();
        }
        filled += count > 0 ? (size_t)count : 0;
    }
}

uint64_t prng_next(prng *self)
{
    uint64_t mixed = self->state += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ (mixed >> 31);
}

int64_t prng_between(prng *self, int64_t low, int64_t high)
{
    return low + (int64_t)(prng_next(self) % ((uint64_t)(high - low) + 1));
}

double prng_unit(prng *self)
{
    return (double)(prng_next(self) >> 11) * 0x1p-53;
}
