#include "tools/caravan/filter.h"

#include "common/cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 65536 };

static volatile sig_atomic_t interrupted;

static void write_output(void *context, bytes data)
{
    (void)context;
    fwrite(data.data, 1, data.size, stdout);
}

const byte_sink STANDARD_OUTPUT = {write_output};

bool filter_open(const char *path, filter_input *input, error *err)
{
    *input = (filter_input){stdin, "standard input"};
    if (path && strcmp(path, "-") != 0)
        *input = (filter_input){fopen(path, "rb"), path};
    return input->file || error_errno(err, "%s", path);
}

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = true;
}

/* The first signal ends a waiting read; a second one ends the process. */
static void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool filter_run(filter_input input, byte_sink sink, error *err)
{
    static uint8_t data[READ_SIZE];
    progress line = {0};
    uint64_t total = 0;
    ssize_t size = 0;
    bool shows_progress = !isatty(STDOUT_FILENO);
    catch_interrupts();
    while (!interrupted && !ferror(stdout) &&
           (size = read(fileno(input.file), data, sizeof data)) > 0) {
        sink.take(sink.context, (bytes){data, (size_t)size});
        total += (uint64_t)size;
        if (shows_progress && !ferror(stdout) && progress_due(&line))
            progress_show(&line, "%.1f MB read", (double)total / 1e6);
    }
    int cause = errno;
    progress_clear(&line);
    fclose(input.file);
    if (interrupted)
        return error_set(err, "interrupted; the output holds only what was read so far");
    if (ferror(stdout))
        return error_set(err, "cannot write the output: %s", strerror(cause));
    return size == 0 || error_set(err, "%s: %s", input.name, strerror(cause));
}
