/* What the product asks of the operating system besides databases and sockets, answered by the
 * running machine. Such files as the feed are real, and only their failures and syncs simulated.
 */
#include "agent/run/host.h"
#include "common/base/log.h"
#include "common/sql/settle.h"
#include "tests/sim/machine.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

WRAP(clock_now);
moment wrap_clock_now(void)
{
    return machine_now(running);
}

WRAP(clock_boot_us);
int64_t wrap_clock_boot_us(void)
{
    return machine_now(running).steady_us;
}

WRAP(clock_utc_us);
int64_t wrap_clock_utc_us(void)
{
    return machine_now(running).utc_us;
}

/* mbedtls dates its cookies. */
WRAP(time);
time_t wrap_time(time_t *copy)
{
    time_t now = (time_t)(machine_now(running).utc_us / SECOND_US);
    return copy ? *copy = now : now;
}

WRAP(host_clock_is_synchronized);
bool wrap_host_clock_is_synchronized(void)
{
    return running->knows_date;
}

WRAP(host_report_alive);
void wrap_host_report_alive(int64_t now_us)
{
    (void)now_us;
}

WRAP(random_secure);
void wrap_random_secure(void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = (uint8_t)prng_next(&world.random);
}

WRAP(_exit);
void wrap__exit(int status)
{
    (void)status;
    machine_end(ENDS_BY_EXIT);
}

/* An abandoned process would hold its lock for ever. */
WRAP(flock);
int wrap_flock(int descriptor, int operation)
{
    (void)descriptor, (void)operation;
    return 0;
}

static int fail_with(int code)
{
    errno = code;
    return -1;
}

static appended_file *find_appended(int descriptor)
{
    for (size_t i = 0; i < running->appended.count; i++)
        if (running->appended.items[i].descriptor == descriptor)
            return &running->appended.items[i];
    return NULL;
}

REAL(pwrite64);
WRAP(pwrite64);
ssize_t wrap_pwrite64(int descriptor, const void *data, size_t size, off64_t offset)
{
    machine_step(AT_WRITE);
    if (disk_refuses(&running->disk, FULL_DISK))
        return fail_with(ENOSPC);
    if (disk_refuses(&running->disk, FAILED_WRITE))
        return fail_with(EIO);
    if (!find_appended(descriptor))
        array_push(&running->appended, (appended_file){descriptor, offset});
    find_appended(descriptor)->size = offset + (int64_t)size;
    return real_pwrite64(descriptor, data, size, offset);
}

WRAP(fsync);
int wrap_fsync(int descriptor)
{
    machine_step(AT_SYNC);
    appended_file *file = find_appended(descriptor);
    if (file)
        *file = running->appended.items[--running->appended.count];
    return disk_refuses(&running->disk, FAILED_SYNC) ? fail_with(EIO) : 0;
}

WRAP(fdatasync);
int wrap_fdatasync(int descriptor)
{
    return wrap_fsync(descriptor);
}

WRAP(sql_settle);
bool wrap_sql_settle(const char *path, error *err)
{
    char *log_path = text_format("%s-wal", path);
    disk_file *log = disk_find(&running->disk, log_path);
    free(log_path);
    machine_step(AT_SYNC);
    bool fails = log->exists && disk_refuses(&running->disk, FAILED_SYNC);
    if (fails)
        disk_fail_sync(&running->disk, log);
    disk_sync(log);
    disk_drop_cache(log);
    return !fails || error_set(err, "%s: cannot be synced", log->path);
}

#define LOG_TO_TRACE(function)                                                                     \
    void function(const char *format, ...)                                                         \
    {                                                                                              \
        char line[1024];                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(line, sizeof line, format, arguments);                                           \
        va_end(arguments);                                                                         \
        trace("%s logs: %s", running->name, line);                                                 \
    }

WRAP(log_info);
WRAP(log_warning);
WRAP(log_error);
LOG_TO_TRACE(wrap_log_info)
LOG_TO_TRACE(wrap_log_warning)
LOG_TO_TRACE(wrap_log_error)
