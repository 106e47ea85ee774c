/* The server's config, which is read but never used. */
#include "server/config.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/targets.h"

static const char *const SERVER_CONFIGS[] = {
    "[server]\ndata = d\ncoap = [::]:5684\nhttp = 127.0.0.1:8080\npublic_address = a.invalid\n"
    "[console]\ntile_url = https://a.invalid/{z}/{x}/{y}.png\ntile_credit = c\n",
    "[stream]\nreorder_wait = 3s\nfill_limit = 15s\nfeed_size = 128MB\nthreads = 2\n[history]\n"
    "compact_after = 1h\nkeep_samples = forever\ndisk_reserve = 1GB\n[sinks]\nbacklog_age = 7d\n",
    "[demand]\ntime_zone = Europe/Berlin\nrange_km = 10\n[pricing]\nminimum = 1\nmaximum = 2\n",
};

void seed_server_config(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s", SERVER_CONFIGS[seed % COUNT_OF(SERVER_CONFIGS)]);
}

bool fuzz_server_config(bytes input)
{
    server_config config = server_config_defaults();
    return server_config_read(&config, memory_file(input), &(error){0});
}
