#include "agent/run/host.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/random.h"

#include <math.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/timex.h>
#include <sys/un.h>
#include <unistd.h>

static volatile sig_atomic_t stop_wanted;

uint64_t host_boot_id(void)
{
    uint64_t id = 0;
    buffer text = {0};
    if (file_read("/proc/sys/kernel/random/boot_id", 100, &text, &(error){0}))
        memcpy(&id, hash_bytes(buffer_bytes(&text)).data, sizeof id);
    else
        random_secure(&id, sizeof id); /* then each start counts as a boot */
    buffer_free(&text);
    return id | 1;
}

bool host_clock_is_synchronized(void)
{
    int state = adjtimex(&(struct timex){0});
    return state >= 0 && state != TIME_ERROR;
}

static void note_stop(int number)
{
    (void)number;
    stop_wanted = 1;
}

void host_catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_stop};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Each would end the process where an error can be handled. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool host_wants_stop(void)
{
    return stop_wanted;
}

/* One datagram is all of the protocol; libsystemd cannot be linked statically. */
void host_report_alive(int64_t now_us)
{
    static const char MESSAGE[] = "READY=1\nWATCHDOG=1";
    static int64_t next_us;
    if (now_us < next_us)
        return;
    next_us = now_us + 2 * SECOND_US;
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = path ? strlen(path) : 0;
    if (!length || length >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, path, length);
    if (*path == '@')
        address.sun_path[0] = '\0';
    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return;
    sendto(descriptor, MESSAGE, sizeof MESSAGE - 1, MSG_DONTWAIT, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
    close(descriptor);
}

double host_read_volts(const power_settings *power, error *err)
{
    buffer text = {0};
    double value = NAN;
    if (power->voltage_path && file_read(power->voltage_path, 100, &text, err)) {
        buffer_truncate(&text, strcspn(buffer_text(&text), "\r\n"));
        if (!parse_number(buffer_text(&text), &value, err)) {
            error_format_prefix(err, "%s", power->voltage_path);
            value = NAN;
        }
    }
    buffer_free(&text);
    return value * power->scale;
}
