#include "agent/source/gnss_input.h"

#include "common/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { CONNECT_TIMEOUT_MS = 5000, FILE_CHECK_MS = 100 };

static const struct {
    uint32_t baud;
    speed_t speed;
} SPEEDS[] = {{4800, B4800},     {9600, B9600},     {19200, B19200},
              {38400, B38400},   {57600, B57600},   {115200, B115200},
              {230400, B230400}, {460800, B460800}, {921600, B921600}};

static bool wait_for(const gnss_input *self, short events, int timeout_ms)
{
    struct pollfd waits[] = {{self->stop, POLLIN}, {self->descriptor, events}};
    return poll(waits, COUNT_OF(waits), timeout_ms) > 0 && !waits[0].revents;
}

bool gnss_input_pause(const gnss_input *self, int duration_ms)
{
    return poll(&(struct pollfd){self->stop, POLLIN}, 1, duration_ms) <= 0;
}

static bool set_up_serial(int descriptor, uint32_t baud, error *err)
{
    struct termios line;
    if (tcgetattr(descriptor, &line) != 0)
        return error_errno(err, "cannot read its settings");
    cfmakeraw(&line);
    line.c_cflag |= CLOCAL | CREAD;
    size_t at = 0;
    while (at < COUNT_OF(SPEEDS) && SPEEDS[at].baud != baud)
        at++;
    if (at < COUNT_OF(SPEEDS))
        cfsetspeed(&line, SPEEDS[at].speed);
    else if (baud != 0)
        return error_set(err, "expected a standard baud rate from 4800 to 921600, got %u", baud);
    return tcsetattr(descriptor, TCSAFLUSH, &line) == 0 || error_errno(err, "cannot set it up");
}

static bool open_device(gnss_input *self, error *err)
{
    const char *path = self->settings.device;
    struct stat file;
    if (stat(path, &file) != 0)
        return error_errno(err, "cannot open it");
    /* A FIFO that we also hold for writing does not end when its writer goes. */
    int access = S_ISFIFO(file.st_mode) ? O_RDWR : O_RDONLY;
    self->descriptor = open(path, access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (self->descriptor < 0)
        return error_errno(err, "cannot open it");
    self->is_file = S_ISREG(file.st_mode);
    if (self->is_file && !self->tried_before)
        lseek(self->descriptor, 0, SEEK_END);
    return !isatty(self->descriptor) || set_up_serial(self->descriptor, self->settings.baud, err);
}

static bool watch_gpsd(gnss_input *self, const struct addrinfo *address, error *err)
{
    static const char WATCH[] = "?WATCH={\"enable\":true,\"nmea\":true};\n";
    gnss_input_close(self);
    int gpsd = self->descriptor =
        socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (gpsd < 0 || setsockopt(gpsd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int)) != 0 ||
        (connect(gpsd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return error_errno(err, "cannot connect");
    if (!wait_for(self, POLLOUT, CONNECT_TIMEOUT_MS))
        return error_set(err, "it does not answer");
    return send(gpsd, WATCH, sizeof WATCH - 1, MSG_NOSIGNAL) > 0 ||
           error_errno(err, "cannot connect");
}

static bool open_gpsd(gnss_input *self, error *err)
{
    char port[8];
    snprintf(port, sizeof port, "%u", self->settings.gpsd.port);
    struct addrinfo *addresses;
    int failure = getaddrinfo(self->settings.gpsd.host, port,
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (failure)
        return error_set(err, "cannot resolve it: %s", gai_strerror(failure));
    bool connected = false;
    for (const struct addrinfo *at = addresses; at && !connected; at = at->ai_next)
        connected = watch_gpsd(self, at, err);
    freeaddrinfo(addresses);
    return connected;
}

bool gnss_input_open(gnss_input *self, error *err)
{
    self->descriptor = -1;
    bool opened = self->settings.gpsd.host[0] ? open_gpsd(self, err) : open_device(self, err);
    self->tried_before = true;
    if (!opened)
        gnss_input_close(self);
    return opened;
}

void gnss_input_close(gnss_input *self)
{
    if (self->descriptor >= 0)
        close(self->descriptor);
    self->descriptor = -1;
}

static bool was_replaced(const gnss_input *self)
{
    struct stat named, held;
    return stat(self->settings.device, &named) != 0 || fstat(self->descriptor, &held) != 0 ||
           named.st_ino != held.st_ino || held.st_size < lseek(self->descriptor, 0, SEEK_CUR);
}

ssize_t gnss_input_read(gnss_input *self, char *data, size_t capacity, error *err)
{
    while (wait_for(self, POLLIN, -1)) {
        ssize_t size = read(self->descriptor, data, capacity);
        if (size > 0)
            return size;
        if (size < 0 && errno != EAGAIN) {
            error_format_errno(err, "cannot read it");
            return -1;
        }
        if (size == 0 && !self->is_file) {
            error_format(err, "it has gone");
            return -1;
        }
        if (size == 0 && (was_replaced(self) || !gnss_input_pause(self, FILE_CHECK_MS)))
            break;
    }
    return 0;
}
