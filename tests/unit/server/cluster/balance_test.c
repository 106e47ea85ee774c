#include "server/cluster/balance.h"

#include "tests/support/unit.h"

enum { PARTITIONS = 16 };

static const int64_t WORKERS[] = {11, 22, 33, 44};

static int count_of(const lease_row *leases, int64_t worker)
{
    int count = 0;
    for (int i = 0; i < PARTITIONS; i++)
        count += leases[i].heir == worker;
    return count;
}

/* Gives how many partitions moved. */
static int balance(lease_row *leases, const int64_t *workers, size_t count)
{
    lease_row before[PARTITIONS];
    memcpy(before, leases, sizeof before);
    balance_partitions(leases, PARTITIONS, workers, count);
    int moved = 0;
    for (int i = 0; i < PARTITIONS; i++)
        moved += leases[i].heir != before[i].heir;
    return moved;
}

TEST(workers_that_come_and_go_move_no_more_than_their_share)
{
    lease_row leases[PARTITIONS] = {0};
    assert_int_equal(balance(leases, WORKERS, 1), 16);
    assert_int_equal(balance(leases, WORKERS, 2), 8);
    assert_int_equal(balance(leases, WORKERS, 4), 8);
    for (size_t i = 0; i < COUNT_OF(WORKERS); i++)
        assert_int_equal(count_of(leases, WORKERS[i]), 4);
    assert_int_equal(balance(leases, WORKERS + 1, 3), 4);
    assert_int_equal(count_of(leases, WORKERS[0]), 0);
}

TEST(a_heavy_partition_gets_a_worker_to_itself)
{
    lease_row leases[PARTITIONS] = {0};
    for (int i = 0; i < PARTITIONS; i++)
        leases[i].load = 1000;
    balance(leases, WORKERS, 2);
    leases[5].load = 30000;
    balance(leases, WORKERS, 2);
    assert_int_equal(count_of(leases, leases[5].heir), 1);
}

TEST(loads_that_waver_move_nothing)
{
    lease_row leases[PARTITIONS] = {0};
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < PARTITIONS; i++)
            leases[i].load = 1000 + (i * 37 + round * 61) % 100;
        assert_int_equal(balance(leases, WORKERS, 4), round == 0 ? PARTITIONS : 0);
    }
}

RUN_TESTS(cmocka_unit_test(workers_that_come_and_go_move_no_more_than_their_share),
          cmocka_unit_test(a_heavy_partition_gets_a_worker_to_itself),
          cmocka_unit_test(loads_that_waver_move_nothing))
