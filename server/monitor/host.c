#include "server/monitor/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LINE_SIZE = 256, CPU_COLUMNS = 8, IDLE_COLUMN = 3, DISK_WAIT_COLUMN = 4 };

/* What follows `label` on the first line that starts with it, or "". */
static char *find_line(const char *path, const char *label, char line[LINE_SIZE])
{
    FILE *file = fopen(path, "re");
    bool is_found = false;
    while (file && !is_found && fgets(line, LINE_SIZE, file))
        is_found = strncmp(line, label, strlen(label)) == 0;
    if (file)
        fclose(file);
    return is_found ? line + strlen(label) : memset(line, 0, 1);
}

static int64_t read_size(const char *path, const char *label)
{
    char line[LINE_SIZE];
    return strtoll(find_line(path, label, line), NULL, 10) * 1024;
}

host_reading host_read(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    host_reading host = {
        .cores = (int)sysconf(_SC_NPROCESSORS_ONLN),
        .process_cpu_s = (double)used.tv_sec + (double)used.tv_nsec / 1e9,
        .memory_bytes = read_size("/proc/meminfo", "MemTotal:"),
        .memory_available_bytes = read_size("/proc/meminfo", "MemAvailable:"),
        .resident_bytes = read_size("/proc/self/status", "VmRSS:"),
    };
    char line[LINE_SIZE], *rest = find_line("/proc/stat", "cpu ", line);
    for (int column = 0; column < CPU_COLUMNS; column++) {
        double seconds = strtod(rest, &rest) / (double)sysconf(_SC_CLK_TCK);
        host.cpu_all_s += seconds;
        host.cpu_busy_s += column == IDLE_COLUMN || column == DISK_WAIT_COLUMN ? 0 : seconds;
    }
    return host;
}
