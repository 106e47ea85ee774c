#include "server/apps/learn/relevance.h"
#include "server/apps/learning.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdio.h>

static prng chance;

static double noise(double reach)
{
    return reach * (double)prng_between(&chance, -1000, 1000) / 1000;
}

static kmeans_point point_near(double size)
{
    return (kmeans_point){{(float)(size + noise(0.15)), (float)(size + noise(0.15)), NAN}};
}

TEST(groups_are_found_though_the_first_points_are_all_of_one)
{
    kmeans styles = {0};
    assert_true(isnan(kmeans_silhouette(&styles)));
    for (int i = 0; i < 3000; i++) {
        kmeans_point next = point_near(i < 500 ? 2 : 1 + i % 3);
        kmeans_learn(&styles, &next);
    }
    for (int group = 0; group < KMEANS_GROUPS; group++) {
        kmeans_point next = point_near(1 + group);
        assert_int_equal(kmeans_group(&styles, &next), group);
    }
    assert_near(kmeans_silhouette(&styles), 0.88, 0.04);
}

TEST(points_without_groups_have_a_low_silhouette)
{
    kmeans styles = {0};
    for (int i = 0; i < 500; i++)
        kmeans_learn(&styles, &(kmeans_point){{(float)noise(1), (float)noise(1), (float)noise(1)}});
    assert_near(kmeans_silhouette(&styles), 0.26, 0.07);
}

/* Gives the number of alarms. Slow trips use more, and each varies by up to a tenth. */
static int drive_trips(drift *detector, int count, double speed_kmh, double factor,
                       drift_alarm *alarm)
{
    int alarms = 0;
    for (int i = 0; i < count; i++) {
        double speed = speed_kmh * exp(noise(0.5));
        double litres = 25 * 0.08 * pow(speed / 40, -0.3) * factor * (1 + noise(0.1));
        drift_trip trip = {detector->stretch.end_us + HOUR_US, 25, 25 / speed, litres};
        alarms += drift_learn(detector, &trip, alarm);
    }
    return alarms;
}

TEST(a_lasting_rise_in_consumption_is_told_once)
{
    drift detector = {0};
    drift_alarm alarm = {0};
    assert_int_equal(drive_trips(&detector, 500, 40, 1, &alarm), 0);
    assert_int_equal(drive_trips(&detector, 8, 40, 1.2, &alarm), 1);
    assert_near(alarm.now_per_100km / alarm.usual_per_100km, 1.2, 0.08);
    assert_int_equal(drive_trips(&detector, 200, 40, 1.2, &alarm), 0);
}

TEST(slower_traffic_or_one_heavy_trip_is_no_drift)
{
    drift detector = {0};
    drift_alarm alarm;
    assert_int_equal(drive_trips(&detector, 100, 40, 1, &alarm), 0);
    assert_int_equal(drive_trips(&detector, 1, 40, 3, &alarm), 0);
    assert_int_equal(drive_trips(&detector, 100, 22, 1, &alarm), 0);
}

static event_traits braking_of(int peak_mps2)
{
    char text[16];
    snprintf(text, sizeof text, "%d", peak_mps2);
    event_traits traits = traits_start("harsh_braking", prng_between(&chance, 0, DAY_US));
    traits_add(&traits, "peak_mps2", text);
    return traits;
}

/* Gives the skill after 400 verdicts, of which one in `one_in` is a toss of a coin. */
static relevance_skill skill_with_tosses(int one_in)
{
    static relevance model;
    memset(&model, 0, sizeof model);
    for (int i = 0; i < 400; i++) {
        int peak_mps2 = (int)prng_between(&chance, 3, 8);
        event_traits traits = braking_of(peak_mps2);
        relevance_learn(&model, &traits, i % one_in == 0 ? noise(1) > 0 : peak_mps2 >= 6, true);
    }
    return relevance_measure(&model);
}

TEST(kappa_is_high_for_a_rule_and_nil_for_coin_tosses)
{
    assert_near(skill_with_tosses(10).kappa, 0.87, 0.07);
    assert_near(skill_with_tosses(1).kappa, 0, 0.15);
}

TEST(kappas_follow_their_definitions)
{
    static const relevance MODEL = {.outcomes = {{50, 10}, {5, 35}}, .repeats = 90};
    relevance_skill skill = relevance_measure(&MODEL);
    assert_near(skill.accuracy, 0.85, 1e-9);
    assert_near(skill.kappa, (0.85 - 0.51) / (1 - 0.51), 1e-9);
    assert_near(skill.kappa_temporal, -0.5, 1e-9);
}

TEST(a_verdict_that_is_taken_back_leaves_no_lesson)
{
    static relevance model;
    event_traits traits = braking_of(7);
    relevance_learn(&model, &traits, true, true);
    assert_true(relevance_chance(&model, &traits) > 0.8);
    relevance_unlearn(&model, &traits, true);
    assert_near(relevance_chance(&model, &traits), 0.5, 1e-9);
}

RUN_TESTS(cmocka_unit_test(groups_are_found_though_the_first_points_are_all_of_one),
          cmocka_unit_test(points_without_groups_have_a_low_silhouette),
          cmocka_unit_test(a_lasting_rise_in_consumption_is_told_once),
          cmocka_unit_test(slower_traffic_or_one_heavy_trip_is_no_drift),
          cmocka_unit_test(kappa_is_high_for_a_rule_and_nil_for_coin_tosses),
          cmocka_unit_test(kappas_follow_their_definitions),
          cmocka_unit_test(a_verdict_that_is_taken_back_leaves_no_lesson))
