#include "agent/source/gnss_reader.h"

#include "agent/source/gnss_input.h"
#include "agent/source/sentence_splitter.h"
#include "agent/source/thread.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/memory.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_RETRY_MS = 250, LONGEST_RETRY_MS = 4000 };

struct gnss_reader {
    thread thread;
    gnss_input input;
    int pipe[2]; /* carries whole readings, which are smaller than PIPE_BUF */
    pthread_mutex_t lock;
    error problem;
};

static void report(gnss_reader *self, const error *problem)
{
    if (strcmp(problem->text, self->problem.text) == 0)
        return;
    const gnss_settings *settings = &self->input.settings;
    const char *kind = settings->gpsd.host[0] ? "gpsd at" : "GNSS receiver";
    const char *name = settings->gpsd.host[0] ? settings->gpsd.host : settings->device;
    if (problem->text[0])
        log_warning("%s %s: %s; waiting for it", kind, name, problem->text);
    else
        log_info("%s %s: reading", kind, name);
    pthread_mutex_lock(&self->lock);
    self->problem = *problem;
    pthread_mutex_unlock(&self->lock);
}

static bool hand_over(gnss_reader *self, const reading *sentence)
{
    struct pollfd waits[] = {{self->input.stop, POLLIN}, {self->pipe[1], POLLOUT}};
    while (write(self->pipe[1], sentence, sizeof *sentence) < 0)
        if (poll(waits, COUNT_OF(waits), -1) < 0 || waits[0].revents)
            return false;
    return true;
}

/* True where any bytes came. */
static bool read_until_lost(gnss_reader *self, error *problem)
{
    sentence_splitter splitter = {0};
    bool any = false;
    char data[1024];
    for (ssize_t size; (size = gnss_input_read(&self->input, data, sizeof data, problem)) > 0;) {
        any = true;
        reading next = {READING_SENTENCE, .sentence.time_us = clock_boot_us()};
        for (ssize_t i = 0; i < size; i++) {
            if (!sentence_splitter_take(&splitter, data[i]))
                continue;
            memcpy(next.sentence.text, splitter.text, SENTENCE_SIZE);
            if (!hand_over(self, &next))
                return true;
        }
    }
    return any;
}

static void *run(void *argument)
{
    gnss_reader *self = argument;
    int retry_ms = 0;
    do {
        error problem;
        if (gnss_input_open(&self->input, &problem)) {
            problem.text[0] = '\0';
            report(self, &problem);
            if (read_until_lost(self, &problem))
                retry_ms = 0;
            gnss_input_close(&self->input);
        }
        report(self, &problem);
        retry_ms = CLAMP(2 * retry_ms, FIRST_RETRY_MS, LONGEST_RETRY_MS);
    } while (gnss_input_pause(&self->input, retry_ms));
    return NULL;
}

gnss_reader *gnss_reader_start(const gnss_settings *settings, error *err)
{
    gnss_reader *self = memory_new(1, sizeof *self);
    *self = (gnss_reader){.input.settings = *settings,
                          .pipe = {-1, -1},
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .problem = {"it is not open yet"}};
    self->input.settings.device = settings->device ? text_copy(settings->device) : NULL;
    bool ready = thread_init(&self->thread, err) &&
                 (pipe2(self->pipe, O_NONBLOCK | O_CLOEXEC) == 0 || error_errno(err, "pipe"));
    self->input.stop = self->thread.stop;
    if (ready && thread_start(&self->thread, run, self, err))
        return self;
    gnss_reader_stop(self);
    return NULL;
}

void gnss_reader_stop(gnss_reader *self)
{
    if (!self)
        return;
    thread_end(&self->thread);
    close(self->pipe[0]);
    close(self->pipe[1]);
    free(self->input.settings.device);
    free(self);
}

int gnss_reader_descriptor(const gnss_reader *self)
{
    return self->pipe[0];
}

size_t gnss_reader_take(gnss_reader *self, reading *sentences, size_t capacity)
{
    ssize_t size = read(self->pipe[0], sentences, capacity * sizeof *sentences);
    return size > 0 ? (size_t)size / sizeof *sentences : 0;
}

error gnss_reader_problem(gnss_reader *self)
{
    pthread_mutex_lock(&self->lock);
    error problem = self->problem;
    pthread_mutex_unlock(&self->lock);
    return problem;
}
