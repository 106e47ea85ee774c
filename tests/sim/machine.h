/* A computer with one process on it: its clocks, its disk, and the ways in which it stops.
 *
 * The product's code runs only inside machine_run. A cut, a kill or an _exit jumps straight out of
 * that, from the middle of a disk operation, and abandons all that the process had in memory.
 */
#pragma once

#include "tests/sim/disk.h"

#include <setjmp.h>

typedef enum { ENDS_NOT, ENDS_BY_CUT, ENDS_BY_KILL, ENDS_BY_EXIT } ending;

/* Places at which a process may end, the rarest last. */
typedef enum { AT_WRITE, AT_SYNC, BEFORE_COMMIT_IS_SYNCED } disk_step;

/* A real file that is being appended to. */
typedef struct {
    int descriptor;
    int64_t synced_size, size;
} appended_file;

typedef struct {
    char *name, *folder;
    disk disk;
    ARRAY(appended_file) appended;
    uint64_t boot;
    int64_t booted_us, clock_error_us;
    bool knows_date;    /* else its system clock starts at 1970 */
    bool is_recovering; /* its owner says */
    struct {
        ending how;
        int64_t steps_left, deadline_us;
        disk_step least; /* that counts */
    } doom;
    ending ended;
    jmp_buf escape;
} machine;

/* The one inside machine_run. */
extern machine *running;

void machine_init(machine *self, const char *name, side where);
void machine_boot(machine *self);
/* Only between processes. */
void machine_power_off(machine *self);
/* With no file left of the old one, but for the databases of `image`. */
void machine_replace_disk(machine *self, const disk *image);

moment machine_now(const machine *self);

/* Gives how the process ended, if it did. After a cut, the machine is off. */
ending machine_run(machine *self, void (*work)(void *context), void *context);
/* Ends the process within its next few disk operations; or after `patience_us` without those, at
 * machine_run's first call from `doom.deadline_us` on. */
void machine_doom(machine *self, ending how, int64_t patience_us);

/* For the running machine, around each disk operation. */
void machine_step(disk_step step);
_Noreturn void machine_end(ending how);

void remove_tree(const char *path);
