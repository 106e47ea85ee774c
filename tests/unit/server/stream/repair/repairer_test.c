#include "common/base/buffer.h"
#include "common/base/random.h"
#include "common/signal/well_known.h"
#include "server/stream/repair/repairer.h"
#include "server/stream/value.h"
#include "tests/support/unit.h"

#include <math.h>

#define LIMIT_US (15 * SECOND_US)
#define HOME_LAT 56.0
#define HOME_LON 10.0
#define NO NAN

enum { SECONDS = 900, TRACKS = ROLE_OTHER + 1 };

/* A vehicle with a track for each role and one more. Starts zeroed. */
typedef struct {
    repairer repair;
    track_repair tracks[TRACKS];
    sample_list filled;
    char verdicts[TRACKS][SECONDS + 1]; /* a letter for each second: . or the flaw's first */
} car;

static car van;

static int new_van(void **state)
{
    (void)state;
    repairer_free(&van.repair);
    free(van.filled.items);
    van = (car){0};
    return 0;
}

static void fill_until(int64_t time_us)
{
    for (gap done; repairer_fill(&van.repair, time_us, &done, &van.filled);)
        continue;
}

static signal_def signal_for(signal_role role)
{
    const char *name = role == ROLE_OTHER ? "other" : ROLE_SIGNALS[role];
    return (signal_def){(char *)name,
                        .unit = "",
                        .factor = 1,
                        .type = SIGNAL_FLOAT64,
                        .kind = role == ROLE_OTHER ? SIGNAL_PHYSICAL : well_known_find(name)->kind,
                        .period_us = SECOND_US};
}

static void send_values(int second, const double values[TRACKS])
{
    instant now = {second * SECOND_US};
    sample items[TRACKS];
    signal_def signals[TRACKS];
    for (signal_role role = 0; role <= ROLE_OTHER; role++) {
        items[role] = (sample){now.time_us, double_bits(values[role]), role};
        signals[role] = signal_for(role);
        instant_add(&now, role, &signals[role], &items[role]);
    }
    fill_until(now.time_us);
    repairer_judge(&van.repair, &now);
    for (signal_role role = 0; role <= ROLE_OTHER; role++) {
        if (!isnan(values[role]))
            repairer_take(&van.repair,
                          &(repair_track){role, &van.tracks[role], &signals[role], role}, &now,
                          LIMIT_US, &items[role]);
        van.verdicts[role][second] = ".njrds"[items[role].flaw];
    }
    assert_false(repairer_was_upset(&van.repair));
}

static double lat_at(double north_m)
{
    return HOME_LAT + north_m / METRES_PER_DEGREE;
}

static double lon_at(double east_m)
{
    return HOME_LON + east_m / METRES_PER_DEGREE / cos(HOME_LAT * M_PI / 180);
}

static void send_fix(int second, double north_m, double east_m, double kmh, double gnss_kmh,
                     double ignition)
{
    send_values(second,
                (double[]){lat_at(north_m), lon_at(east_m), kmh, gnss_kmh, NO, NO, ignition, NO});
}

static int count_of(signal_role role, char letter, int from, int to)
{
    int count = 0;
    for (int second = from; second < to; second++)
        count += van.verdicts[role][second] == letter;
    return count;
}

/* `track` is like "0:1 1:2 4:9"; i marks an invalid sample. */
static void assert_fills(signal_def signal, const char *track, const char *expected)
{
    new_van(NULL);
    signal.factor = 1;
    signal.unit = "";
    signal.type = SIGNAL_SIGNED;
    for (char *at = (char *)track; *at; at += strspn(at, "i ")) {
        sample next = {.time_us = (int64_t)(strtod(at, &at) * 1e6)};
        next.raw = (uint64_t)strtol(at + 1, &at, 10);
        next.quality = *at == 'i' ? QUALITY_INVALID : 0;
        fill_until(next.time_us);
        repairer_take(&van.repair, &(repair_track){0, van.tracks, &signal, ROLE_OTHER},
                      &(instant){next.time_us}, LIMIT_US, &next);
    }
    fill_until(INT64_MAX);
    buffer text = {0};
    for (size_t i = 0; i < van.filled.count; i++)
        buffer_printf(&text, "%s%g:%g", i ? " " : "", (double)van.filled.items[i].time_us / 1e6,
                      sample_value(&signal, &van.filled.items[i]));
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static signal_def each_second(signal_kind kind)
{
    return (signal_def){.kind = kind, .period_us = SECOND_US};
}

TEST(each_kind_is_filled_in_its_own_way)
{
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:10 4:40", "2:20 3:30");
    assert_fills(each_second(SIGNAL_STATE), "0:0 1:10 4:40", "2:10 3:10");
    assert_fills(each_second(SIGNAL_COUNTER), "0:0 1:10 3:20", "2:15");
    assert_fills(each_second(SIGNAL_COUNTER), "0:9 1:10 3:0", "2:10");
    assert_fills(each_second(SIGNAL_ANGLE), "0:0 1:340 4:10", "2:350 3:0");
    assert_fills(each_second(SIGNAL_LONGITUDE), "0:176 1:178 4:-176 5:-174", "2:-180 3:-178");
}

TEST(jitter_long_gaps_and_invalid_stretches_are_left_alone)
{
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:0 2.5:0 3:0", "");
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:0 16.1:0", "");
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:1 4:0i 7:3", "");
}

TEST(silence_under_a_dead_band_is_no_gap)
{
    signal_def signal = each_second(SIGNAL_PHYSICAL);
    signal.deadband = 1;
    assert_fills(signal, "0:0 1:5 2:7 3:9 9:20", "");
    signal.longest_silence_us = 5 * SECOND_US;
    assert_fills(signal, "0:0 1:5 6:5 12:9", "");
    assert_fills(signal, "0:0 1:5 6:5 16:7", "11:6");
}

TEST(the_source_sets_the_beat_where_the_catalog_does_not)
{
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 5:0 10:0 15:0", "");
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 5:0 15:10", "10:5");
    const signal_def imported = {.kind = SIGNAL_PHYSICAL};
    assert_fills(imported, "0:0 2:0 4:0 6:0 12:6", "8:2 10:4");
    assert_fills(imported, "0:0 1:0 3:0 7:0 20:6", "");
    assert_fills(imported, "0:0 0.01:0 0.02:0 0.03:0 0.1:6", "");
}

/* The worst error in a hole from second 600 to 609, as a share of a straight line's. */
static double error_against_line(signal_role role, double (*truth)(int second))
{
    fill_until(INT64_MAX);
    double ours = 0, line = 0;
    int count = 0;
    for (const sample *made = van.filled.items; made < van.filled.items + van.filled.count;
         made++) {
        if (made->signal != role)
            continue;
        int second = (int)(made->time_us / SECOND_US);
        ours = MAX(ours, fabs(double_of_bits(made->raw) - truth(second)));
        line = MAX(line, fabs(truth(599) + (truth(610) - truth(599)) * (second - 599) / 11 -
                              truth(second)));
        count++;
    }
    assert_int_equal(count, 10);
    return ours / line;
}

static double swell(int second)
{
    return 100 + 30 * cos((second - 603) / 6.0);
}

static double slosh(int second)
{
    return 50 + 10 * prng_unit(&(prng){(uint64_t)second});
}

static void send_other(double (*value)(int second), int from, int to)
{
    for (int second = from; second < to; second++)
        if (second < 600 || second > 609)
            send_values(second, (double[]){NO, NO, NO, NO, NO, NO, NO, value(second)});
}

TEST(a_track_earns_its_curve_by_its_own_past)
{
    send_other(swell, 0, 620);
    assert_true(error_against_line(ROLE_OTHER, swell) < 0.15);
    new_van(NULL);
    send_other(slosh, 0, 620);
    assert_true(fabs(error_against_line(ROLE_OTHER, slosh) - 1) < 1e-6);
    new_van(NULL); /* the lesson that is still running teaches nothing yet */
    send_other(swell, 490, 620);
    assert_true(fabs(error_against_line(ROLE_OTHER, swell) - 1) < 1e-6);
}

/* Round a bend of 80 m radius, at 36 km/h but for a dip inside the hole. */
static double bend_kmh(int second)
{
    return 36 - (abs(2 * second - 1209) < 11 ? 6 * (1 + cos((second - 604.5) * M_PI / 5.5)) : 0);
}

static double bend_angle(int second)
{
    double metres = 0;
    for (int i = 580; i < second; i++)
        metres += (bend_kmh(i) + bend_kmh(i + 1)) / 2 / KMH_PER_M_S;
    return metres / 80;
}

static double bend_lat(int second)
{
    return lat_at(80 * sin(bend_angle(second)));
}

static double bend_lon(int second)
{
    return lon_at(80 - 80 * cos(bend_angle(second)));
}

TEST(a_position_follows_the_bend_and_a_speed_covers_its_length)
{
    /* With a true heading, with none, and with the 0 of a phone that does not know. */
    for (int source = 0; source < 3; source++) {
        new_van(NULL);
        for (int t = 580; t < 620; t++) {
            double heading = (double[]){fmod(bend_angle(t) * 180 / M_PI, 360), NO, 0}[source];
            if (t < 600 || t > 609)
                send_values(
                    t, (double[]){bend_lat(t), bend_lon(t), bend_kmh(t), NO, heading, NO, NO, NO});
        }
        assert_true(error_against_line(ROLE_LAT, bend_lat) < 0.5);
        assert_true(error_against_line(ROLE_LON, bend_lon) < 0.3);
        assert_true(error_against_line(ROLE_SPEED, bend_kmh) < 0.4);
    }
}

TEST(null_island_is_no_fix_and_the_rest_of_its_record_stays)
{
    for (int second = 0; second < 12; second++) {
        if (second < 2 || (second >= 4 && second < 10))
            send_values(second, (double[]){0, 0, 36, NO, NO, NO, NO, NO});
        else
            send_fix(second, 10 * second, 0, 36, NO, NO);
    }
    assert_string_equal(van.verdicts[ROLE_LAT], "nn..nnnnnn..");
    assert_string_equal(van.verdicts[ROLE_LON], "nn..nnnnnn..");
    assert_string_equal(van.verdicts[ROLE_SPEED], "............");
    new_van(NULL);
    send_values(0, (double[]){51.48, 0, NO, NO, NO, NO, NO, NO}); /* Greenwich */
    send_values(1, (double[]){91, 0, NO, NO, NO, NO, NO, NO});
    assert_string_equal(van.verdicts[ROLE_LON], ".n");
}

TEST(a_jump_is_an_outlier_and_a_vehicle_that_was_moved_is_followed)
{
    for (int second = 0; second < 24; second++) {
        double off_m = second == 5 || second == 10 || second == 11 ? 2e6 : second >= 17 ? 9e4 : 0;
        send_fix(second, 30 * second + off_m, 0, NO, NO, NO);
    }
    assert_string_equal(van.verdicts[ROLE_LAT], ".....j....jj.....jjj....");
    assert_string_equal(van.verdicts[ROLE_LON], van.verdicts[ROLE_LAT]);
    assert_true(fabs(double_of_bits(van.filled.items[0].raw) - lat_at(150)) < 1e-6);
    send_fix(800, 1e6, 0, NO, NO, NO); /* shipped while it was off */
    assert_int_equal(van.verdicts[ROLE_LAT][800], '.');
}

TEST(the_wheels_expose_a_smaller_jump_but_dead_ones_condemn_nothing)
{
    for (int second = 0; second < 8; second++)
        send_fix(second, 5 * second + (second == 5 ? 100 : 0), 0, 18, NO, NO);
    assert_string_equal(van.verdicts[ROLE_LAT], ".....j..");
    new_van(NULL);
    for (int second = 0; second < 300; second++)
        send_fix(second, 70 * second, 0, 0, NO, NO);
    assert_int_equal(count_of(ROLE_LAT, '.', 0, 300), 300);
    new_van(NULL);
    for (int second = 0; second < 8; second++)
        send_values(second, (double[]){0.5, remainder(179.9992 + second * 0.0002, 360), NO, NO, NO,
                                       NO, NO, NO});
    assert_string_equal(van.verdicts[ROLE_LON], "........");
}

TEST(a_fix_that_is_repeated_while_the_wheels_turn_is_an_outlier)
{
    for (int second = 0; second < 16; second++)
        send_fix(second, 20 * (second > 4 && second < 13 ? 4 : second), 0, 72 + second % 2, NO, NO);
    assert_string_equal(van.verdicts[ROLE_LAT], ".......rrrrrr...");
}

/* Parks for ten minutes with a fix that wanders, and drives off. Gives the metres that the sound
 * fixes add up to from the third minute to the tenth. */
static double park(double kmh, double ignition)
{
    new_van(NULL);
    prng random = {3};
    double metres = 0, last_m = NAN;
    for (int second = 0; second < 600; second++) {
        double north_m = 30 * prng_unit(&random), east_m = 30 * prng_unit(&random);
        send_fix(second, north_m, east_m, kmh, 9 * prng_unit(&random), ignition);
        if (van.verdicts[ROLE_LAT][second] != '.')
            continue;
        metres += second >= 120 ? fabs(north_m - last_m) : 0;
        last_m = north_m;
    }
    for (int second = 600; second < 630; second++)
        send_fix(second, 15 + 6 * (second - 600), 15, kmh + 21, 21, ignition + 1);
    assert_int_equal(count_of(ROLE_LAT, '.', 600, 630), 30);
    return metres;
}

TEST(a_parked_vehicle_gathers_no_mileage)
{
    assert_true(park(NO, 1) > 4000); /* as far as anyone can tell, it is being driven */
    assert_true(park(NO, 0) < 20);
    assert_true(count_of(ROLE_GNSS_SPEED, 'd', 120, 600) > 400);
    assert_true(park(0, NO) < 20);
    assert_true(park(NO, NO) < 100);
}

TEST(nothing_is_filled_across_drift)
{
    prng random = {3};
    for (int second = 0; second < 600; second++)
        send_fix(second, 4 * prng_unit(&random), 0, 0, 0, 0);
    assert_in_range(count_of(ROLE_LAT, 'd', 120, 600), 50, 430);
    assert_int_equal(van.filled.count, 0);
}

TEST(standing_still_crawling_and_being_towed_are_no_drift)
{
    for (int second = 0; second < 600; second++)
        send_fix(second, second % 2, 0, 0, 0, 0);
    for (int second = 600; second < 900; second++)
        send_fix(second, 8 * (second - 600), 0, 0, NO, 0);
    assert_int_equal(count_of(ROLE_LAT, '.', 0, 600), 600);
    assert_int_equal(count_of(ROLE_LAT, '.', 630, 900), 270);
    new_van(NULL);
    for (int second = 0; second < 600; second++)
        send_fix(second, 0.4 * second, 0, NO, NO, NO);
    assert_int_equal(count_of(ROLE_LAT, '.', 0, 600), 600);
}

TEST(a_sensor_is_stuck_only_when_another_shows_it)
{
    for (int second = 0; second < 900; second++) {
        bool cruises = second >= 700;
        double kmh = cruises ? 90 : 50 + 30 * sin(second / 15.0);
        double wheels = second >= 100 && second < 250 ? 47 : round(kmh);
        double rpm = second >= 300 && second < 400 ? 1800
                     : second >= 500 && !cruises   ? 0
                                                   : 30 * kmh;
        send_values(second, (double[]){NO, NO, wheels, kmh + second % 3 * 0.1, NO, rpm, NO, 7});
    }
    assert_int_equal(count_of(ROLE_SPEED, 's', 150, 250), 100);
    assert_int_equal(count_of(ROLE_SPEED, 's', 0, 900), count_of(ROLE_SPEED, 's', 130, 250));
    assert_int_equal(count_of(ROLE_RPM, 's', 350, 400), 50);
    assert_int_equal(count_of(ROLE_RPM, 's', 400, 700) + count_of(ROLE_RPM, 's', 740, 900), 0);
    assert_int_equal(count_of(ROLE_GNSS_SPEED, '.', 0, 900), 900);
    assert_int_equal(count_of(ROLE_OTHER, '.', 0, 900), 900);
}

#define ON_NEW_VAN(test) cmocka_unit_test_teardown(test, new_van)

RUN_TESTS(ON_NEW_VAN(each_kind_is_filled_in_its_own_way),
          ON_NEW_VAN(jitter_long_gaps_and_invalid_stretches_are_left_alone),
          ON_NEW_VAN(silence_under_a_dead_band_is_no_gap),
          ON_NEW_VAN(the_source_sets_the_beat_where_the_catalog_does_not),
          ON_NEW_VAN(a_track_earns_its_curve_by_its_own_past),
          ON_NEW_VAN(a_position_follows_the_bend_and_a_speed_covers_its_length),
          ON_NEW_VAN(null_island_is_no_fix_and_the_rest_of_its_record_stays),
          ON_NEW_VAN(a_jump_is_an_outlier_and_a_vehicle_that_was_moved_is_followed),
          ON_NEW_VAN(the_wheels_expose_a_smaller_jump_but_dead_ones_condemn_nothing),
          ON_NEW_VAN(a_fix_that_is_repeated_while_the_wheels_turn_is_an_outlier),
          ON_NEW_VAN(a_parked_vehicle_gathers_no_mileage),
          ON_NEW_VAN(nothing_is_filled_across_drift),
          ON_NEW_VAN(standing_still_crawling_and_being_towed_are_no_drift),
          ON_NEW_VAN(a_sensor_is_stuck_only_when_another_shows_it))
