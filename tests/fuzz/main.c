/* FUZZ_TARGET names the target, and FUZZ_SECONDS ends it after that much CPU time, so that a busy
 * machine does the same work. Where the last argument ends in "/", seeds are written there.
 */
#include "common/base/log.h"
#include "common/base/memory.h"
#include "tests/fuzz/targets.h"

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MAX_INPUT_CPU_S = 10 };

static const fuzz_parser *parsers[UINT8_MAX];
static size_t parser_count;
static long allowed_cpu_s;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_seeds(const char *folder, uint8_t choice)
{
    for (unsigned seed = 0; seed < FUZZ_SEEDS; seed++) {
        buffer input = {0};
        parsers[choice]->make_seed(seed, &input);
        char *path = text_format("%s/%s-%u", folder, parsers[choice]->name, seed);
        FILE *file = fopen(path, "wb");
        if (!file || fputc(choice, file) < 0 || !fwrite(input.data, input.size, 1, file) ||
            fclose(file) != 0) {
            log_error("cannot write %s", path);
            exit(EXIT_FAILED);
        }
        free(path);
        buffer_free(&input);
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *target = getenv("FUZZ_TARGET");
    while (target && (parsers[parser_count] = fuzz_parser_at(target, parser_count)))
        parser_count++;
    if (!parser_count) {
        log_error("set FUZZ_TARGET to a target from tests/fuzz/targets.h");
        exit(EXIT_USAGE);
    }
    const char *seconds = getenv("FUZZ_SECONDS");
    allowed_cpu_s = seconds ? strtol(seconds, NULL, 10) : LONG_MAX;
    char *last = (*argv)[*argc - 1];
    for (uint8_t i = 0; last[strlen(last) - 1] == '/' && i < parser_count; i++)
        write_seeds(last, i);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    clock_t start = clock();
    if (start / CLOCKS_PER_SEC >= allowed_cpu_s)
        raise(SIGUSR1); /* libFuzzer then prints its figures and ends */
    if (size > 0)
        parsers[data[0] % parser_count]->run((bytes){data + 1, size - 1});
    assert(clock() - start < MAX_INPUT_CPU_S * CLOCKS_PER_SEC);
    return 0;
}
