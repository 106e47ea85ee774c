/* Runs seeds, each in a process of its own, and sums up what struck them. See docs/proof.md. */
#include "common/cli/options.h"
#include "common/config/quantity.h"
#include "tests/sim/audit.h"
#include "tests/sim/sabotage.h"
#include "tests/sim/vfs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* 2025-06-01: before any real clock, by which the feed dates the files that it finds. */
#define ERA_US (INT64_C(1748736000) * SECOND_US)

enum { CPU_LIMIT_S = 60, MAX_FAILURES = 20 };

static _Noreturn void play(uint64_t seed)
{
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_LIMIT_S, CPU_LIMIT_S});
    world.random.state = prng_next(&(prng){seed});
    world.start_us = world.now_us = ERA_US + between(0, DAY_US);
    const fleet *played = scenario_play(seed);
    audit_accounts(played);
    audit_results(played);
    fflush(stdout);
    _Exit(EXIT_DONE);
}

/* For the files that are no databases. Paths turn up in events, so all are relative to it. */
static char *enter_new_folder(void)
{
    char *folder =
        text_format("%s/caravan-sim-XXXXXX", access("/dev/shm", W_OK) == 0 ? "/dev/shm" : P_tmpdir);
    if (!mkdtemp(folder) || chdir(folder) != 0) {
        perror(folder);
        exit(EXIT_FAILED);
    }
    return folder;
}

static void remove_folder(char *folder)
{
    remove_tree(folder);
    free(folder);
}

static bool run_seed(uint64_t seed)
{
    *world.outcome = (outcome){0};
    char *folder = enter_new_folder();
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        play(seed);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("cannot run a seed");
        exit(EXIT_FAILED);
    }
    remove_folder(folder);
    if (status != 0 && !world.outcome->failure[0])
        snprintf(world.outcome->failure, sizeof world.outcome->failure, "[crash] %s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    return status == 0;
}

static void add_outcome(outcome *sum, const outcome *more)
{
    for (fault kind = 0; kind < FAULT_COUNT; kind++)
        for (side where = 0; where < SIDE_COUNT; where++)
            sum->struck[kind][where] += more->struck[kind][where];
#define ADD_FIGURE(name, meaning) sum->name += more->name;
    FIGURES(ADD_FIGURE)
    sum->digest = sum->digest * 131 + more->digest;
}

static void print_outcome(const outcome *sum)
{
#define FAULT_SIDES(name, sides, meaning) sides,
    static const int SIDES[] = {FAULTS(FAULT_SIDES)};
    printf("%-42s%12s%12s\n", "Faults that struck", "vehicle", "server");
    for (fault kind = 0; kind < FAULT_COUNT; kind++) {
        printf("  %-40s", fault_meaning(kind));
        for (side where = 0; where < SIDE_COUNT; where++)
            printf(SIDES[kind] >> where & 1 ? "%12" PRIu64 : "           -",
                   sum->struck[kind][where]);
        putchar('\n');
    }
    puts("Checked");
#define PRINT_FIGURE(name, meaning) printf("  %-40s%12" PRIu64 "\n", meaning, sum->name);
    FIGURES(PRINT_FIGURE)
}

static bool read_count(const char *text, uint64_t *count)
{
    double number = 0;
    bool is_valid = parse_number(text, &number, &(error){0}) && number >= 1 && number <= 1e15;
    *count = is_valid ? (uint64_t)number : 0;
    return is_valid && (double)*count == number;
}

int main(int argc, char **argv)
{
    const char *from_text = "1", *seeds_text = "100", *sabotage = "none";
    const option_spec rows[] = {
        {"from", "SEED", "the first seed (1)", .text = &from_text},
        {"seeds", "N", "how many to run (100)", .text = &seeds_text},
        {"trace", NULL, "print every fault, record, mark and log line", .flag = &world.is_traced},
        {"sabotage", "NAME", "reply-before-sync, no-deduplication, no-spool-sync or no-late-path",
         .text = &sabotage},
        {0},
    };
    const command_spec spec = {"simulate", "[OPTION]...",
                               "Runs agents and a server through seeded faults, and checks that "
                               "nothing is lost.",
                               rows};
    options_parse(&spec, argc, argv);
    uint64_t from = 0, seeds = 0, ran = 0, failures = 0;
    if (!read_count(from_text, &from) || !read_count(seeds_text, &seeds))
        return options_refuse(&spec, "--from and --seeds: expected whole numbers from 1");
    if (!sabotage_choose(sabotage))
        return options_refuse(&spec, "--sabotage: there is no \"%s\"", sabotage);
    world.outcome =
        mmap(NULL, sizeof(outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    vfs_install();
    char *folder = enter_new_folder();
    backend_prepare_blank();
    remove_folder(folder);

    outcome sum = {0};
    bool is_sabotaged = strcmp(sabotage, "none") != 0;
    for (; ran < seeds && failures < (is_sabotaged ? 1 : MAX_FAILURES); ran++) {
        if (!run_seed(from + ran)) {
            failures++;
            printf("seed %" PRIu64 " failed: %s\n  replay: %s --from %" PRIu64
                   " --seeds 1 --trace%s%s\n",
                   from + ran, world.outcome->failure, argv[0], from + ran,
                   is_sabotaged ? " --sabotage " : "", is_sabotaged ? sabotage : "");
        }
        add_outcome(&sum, world.outcome);
    }
    print_outcome(&sum);
    printf("%" PRIu64 " seeds, %" PRIu64 " failed, %.1f vehicle-days, digest %016" PRIx64 "\n", ran,
           failures, (double)sum.vehicle_s * SECOND_US / DAY_US, sum.digest);
    return failures ? EXIT_FAILED : EXIT_DONE;
}
