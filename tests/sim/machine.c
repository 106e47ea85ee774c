#include "tests/sim/machine.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

machine *running;

static void make_folder(const machine *self)
{
    if (mkdir(self->folder, 0700) != 0)
        violate("set-up", "cannot create %s", self->folder);
}

void machine_init(machine *self, const char *name, side where)
{
    *self = (machine){
        text_copy(name), text_format("./%s", name), {where}, .doom.deadline_us = NEVER_US};
    make_folder(self);
}

void machine_boot(machine *self)
{
    self->boot = prng_next(&world.random) | 1;
    self->booted_us = world.now_us - between(SECOND_US, 3 * SECOND_US);
}

/* The server looks at the size of the real file, which sql_open makes, to tell a new database. */
static void mirror_sizes(const machine *self)
{
    for (size_t i = 0; i < self->disk.files.count; i++) {
        const disk_file *file = self->disk.files.items[i];
        if (strcmp(strchr(file->path, '\0') - 3, ".db") != 0)
            continue;
        int descriptor = open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (descriptor < 0 || ftruncate(descriptor, file->cached.size > 0) != 0)
            violate("set-up", "cannot resize %s", file->path);
        close(descriptor);
    }
}

void machine_power_off(machine *self)
{
    disk_cut_power(&self->disk);
    mirror_sizes(self);
    self->boot = 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void machine_replace_disk(machine *self, const disk *image)
{
    remove_tree(self->folder);
    make_folder(self);
    disk_copy(image, &self->disk, self->folder);
    mirror_sizes(self);
}

moment machine_now(const machine *self)
{
    int64_t steady_us = world.now_us - self->booted_us;
    return (moment){steady_us, self->knows_date ? world.now_us + self->clock_error_us : steady_us};
}

void machine_doom(machine *self, ending how, int64_t patience_us)
{
    self->doom.how = how;
    self->doom.least = (disk_step)between(AT_WRITE, BEFORE_COMMIT_IS_SYNCED);
    self->doom.steps_left = spread(1, (int64_t[]){100, 20, 6}[self->doom.least]);
    self->doom.deadline_us = world.now_us + patience_us;
}

void machine_step(disk_step step)
{
    if (running->doom.how && step >= running->doom.least && --running->doom.steps_left == 0)
        machine_end(running->doom.how);
}

void machine_end(ending how)
{
    running->ended = how;
    longjmp(running->escape, 1);
}

static void bury(machine *self)
{
    bool is_cut = self->ended == ENDS_BY_CUT;
    trace("%s ends", self->name);
    if (self->ended != ENDS_BY_EXIT) {
        strike(is_cut ? POWER_CUT : KILL, self->disk.side);
        if (self->is_recovering)
            strike(END_IN_RECOVERY, self->disk.side);
        self->doom.how = ENDS_NOT;
        self->doom.deadline_us = NEVER_US;
    }
    for (size_t i = 0; i < self->disk.files.count; i++)
        self->disk.files.items[i]->sharing = NULL;
    while (self->appended.count > 0) {
        const appended_file *file = &self->appended.items[--self->appended.count];
        if (is_cut && ftruncate(file->descriptor, between(file->synced_size, file->size)) != 0)
            violate("set-up", "cannot shorten a file");
    }
    if (is_cut)
        machine_power_off(self);
}

ending machine_run(machine *self, void (*work)(void *context), void *context)
{
    running = self;
    self->ended = ENDS_NOT;
    if (setjmp(self->escape) == 0) {
        if (world.now_us >= self->doom.deadline_us)
            machine_end(self->doom.how);
        work(context);
    }
    running = NULL;
    if (self->ended)
        bury(self);
    return self->ended;
}
