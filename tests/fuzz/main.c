/* FUZZ_TARGET names the target. Where the last argument ends in "/", seeds are written there. */
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "tests/fuzz/targets.h"

#include <string.h>

enum { SEEDS = 24 };

static const fuzz_target TARGETS[] = {FUZZ_TARGETS(TARGET_ROW)};
static const fuzz_target *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_seeds(const char *folder)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        buffer input = {0};
        chosen->make_seed(&(prng){seed}, &input);
        char *path = text_format("%s/seed-%u", folder, seed);
        error err;
        if (!file_replace(path, buffer_bytes(&input), &err))
            log_warning("no seed: %s", err.text);
        free(path);
        buffer_free(&input);
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < COUNT_OF(TARGETS); i++)
        if (strcmp(TARGETS[i].name, name) == 0)
            chosen = &TARGETS[i];
    if (!chosen) {
        log_error("set FUZZ_TARGET to a name from tests/fuzz/targets.h");
        exit(EXIT_USAGE);
    }
    char *last = (*argv)[*argc - 1];
    if (last[strlen(last) - 1] == '/')
        write_seeds(last);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((bytes){data, size});
    return 0;
}
