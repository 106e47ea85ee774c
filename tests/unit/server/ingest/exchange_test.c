/* The vehicle's side of the exchange against the server's, over a bad link, in simulated time. */
#include "agent/uplink/exchange.h"
#include "common/base/random.h"
#include "tests/support/responder_rig.h"
#include "tests/support/unit.h"

#define STEP_US (10 * MILLISECOND_US)

typedef struct {
    int64_t due_us;
    uint8_t token;
    bytes upload;             /* on the way up */
    const Wire__Reply *reply; /* or down */
} parcel;

static struct {
    prng random;
    double loss, failed_commits;
    bool loses_next;
    ARRAY(parcel) in_flight;
    exchange *vehicle;
    session *session;
    uint64_t marks[LANE_LIMIT];
} world;

static uint64_t load(void *context, stream_id stream, uint64_t number, buffer *out)
{
    (void)context;
    buffer record = {0};
    fake_record(&record, stream.lane, number);
    buffer_append(out, record.data, record.size);
    buffer_free(&record);
    return number;
}

/* The vehicle would now delete these, so they must all be in the journal. */
static void marked(void *context, stream_id stream, uint64_t through)
{
    (void)context;
    world.marks[stream.lane] = through;
    uint64_t total = 0;
    for (int lane = 0; lane <= WIRE__LANE__RAW; lane++)
        total += world.marks[lane];
    assert_in_range(total, 0, rig.journaled.count);
}

static void begin(uint64_t seed, double loss, double failed_commits)
{
    memset(&world, 0, sizeof world);
    world.random = (prng){seed};
    world.loss = loss;
    world.failed_commits = failed_commits;
    world.vehicle = exchange_new(RIG_EPOCH, (record_store){load, marked});
    world.session = rig_session(1, 1);
    exchange_connect(world.vehicle);
}

static void end(void)
{
    exchange_free(world.vehicle);
    free(world.in_flight.items);
}

static void transmit(parcel item)
{
    bool is_lost = world.loses_next || prng_unit(&world.random) < world.loss;
    world.loses_next = false;
    for (int copies = is_lost ? 0 : 1 + (prng_unit(&world.random) < world.loss / 2); copies--;) {
        int64_t jitter_ms = prng_between(&world.random, 0, (int64_t)(world.loss * 500));
        item.due_us = rig.now.steady_us + (40 + jitter_ms) * MILLISECOND_US;
        array_push(&world.in_flight, item);
    }
}

static void deliver(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < world.in_flight.count; i++) {
        parcel item = world.in_flight.items[i];
        if (item.due_us > rig.now.steady_us)
            world.in_flight.items[kept++] = item;
        else if (item.reply)
            exchange_receive(world.vehicle, rig.now.steady_us, item.token, item.reply);
        else
            rig_post_bytes(world.session, item.token, item.upload);
    }
    world.in_flight.count = kept;
}

static void run_for(int64_t duration_us)
{
    for (int64_t left_us = duration_us; left_us > 0; left_us -= STEP_US) {
        for (exchange_post post; exchange_next(world.vehicle, rig.now.steady_us, &post);) {
            size_t size = post.payload.size;
            void *copy = memcpy(arena_take(&rig.memory, size), post.payload.data, size);
            transmit((parcel){.token = post.token, .upload = {copy, size}});
        }
        deliver();
        rig_commit(prng_unit(&world.random) >= world.failed_commits);
        for (size_t i = 0; i < rig.sent.count; i++) {
            parcel answer = {0};
            answer.reply = rig_parse(i, &answer.token);
            transmit(answer);
        }
        rig.now.steady_us += STEP_US;
    }
}

static void flush_live(uint64_t number)
{
    exchange_offer(world.vehicle, (stream_id){RIG_EPOCH, WIRE__LANE__LIVE}, 0, number);
    run_for(2 * SECOND_US);
}

static void assert_each_once(uint64_t live, uint64_t backlog)
{
    assert_int_equal(rig.journaled.count, live + backlog);
    bool *seen = memory_new(live + backlog, sizeof *seen);
    for (size_t i = 0; i < rig.journaled.count; i++) {
        const Wire__Record *record = rig_journaled(i);
        bool is_live = record->lane == WIRE__LANE__LIVE;
        assert_int_equal(rig.journaled.items[i].epoch, is_live ? RIG_EPOCH : 5);
        bool *was_seen = &seen[record->number - 1 + (is_live ? 0 : live)];
        assert_false(*was_seen);
        *was_seen = true;
    }
    free(seen);
}

TEST(every_record_arrives_once_through_loss_duplicates_reordering_and_failed_commits)
{
    enum { LIVE = 30, BACKLOG = 1500 };
    for (uint64_t seed = 1; seed <= 10; seed++) {
        rig_stop(NULL);
        rig_start(NULL);
        begin(seed, 0.2, 0.02);
        exchange_offer(world.vehicle, (stream_id){5, WIRE__LANE__BACKLOG}, 0, BACKLOG);
        for (uint64_t number = 1; number <= LIVE; number++)
            flush_live(number);
        run_for(40 * SECOND_US);
        assert_true(exchange_is_drained(world.vehicle));
        assert_each_once(LIVE, BACKLOG);
        end();
    }
}

TEST(a_clean_link_costs_one_reply_for_five_flushes)
{
    begin(1, 0, 0);
    for (uint64_t number = 1; number <= 100; number++)
        flush_live(number);
    assert_in_range(rig.counters.replies, 20, 22);
    assert_int_equal(rig.counters.uploads, 101);
    assert_each_once(100, 0);
    end();
}

TEST(a_lost_datagram_is_repaired_with_the_next_flush)
{
    begin(1, 0, 0);
    for (uint64_t number = 1; number <= 20; number++) {
        world.loses_next = number % 3 == 2 && number < 20;
        flush_live(number);
        if (number % 3 == 0)
            assert_each_once(number, 0);
    }
    assert_int_equal(rig.counters.records_duplicate, 0);
    end();
}

RUN_TESTS(cmocka_unit_test_setup_teardown(
              every_record_arrives_once_through_loss_duplicates_reordering_and_failed_commits,
              rig_start, rig_stop),
          cmocka_unit_test_setup_teardown(a_clean_link_costs_one_reply_for_five_flushes, rig_start,
                                          rig_stop),
          cmocka_unit_test_setup_teardown(a_lost_datagram_is_repaired_with_the_next_flush,
                                          rig_start, rig_stop))
