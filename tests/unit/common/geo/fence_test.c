#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/geo/fence.h"
#include "tests/support/unit.h"

#include <math.h>

enum { MAX_RINGS = 4, MAX_POINTS = 500 };

static Wire__Fence__Ring rings[MAX_RINGS], *ring_list[MAX_RINGS];
static int64_t steps[MAX_RINGS][2 * MAX_POINTS];
static Wire__Fence shape;
static error err;

/* `degrees` has longitude and latitude in turn. */
static void add_ring(bool is_hole, const double *degrees, size_t count)
{
    size_t index = shape.n_rings++;
    shape.rings = ring_list;
    ring_list[index] = &rings[index];
    rings[index] = (Wire__Fence__Ring){.is_hole = is_hole, .n_steps = count, .steps = steps[index]};
    for (size_t i = 0; i < count; i++)
        steps[index][i] = llround(degrees[i] * 1e7) - (i < 2 ? 0 : llround(degrees[i - 2] * 1e7));
}

#define RING(is_hole, ...)                                                                         \
    add_ring(is_hole, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static fence *finish(void)
{
    fence *made = fence_new(&shape, &err);
    shape.n_rings = 0;
    return made;
}

TEST(a_hole_is_outside_and_an_island_in_it_inside)
{
    RING(false, 0, 0, 10, 0, 10, 10, 0, 10);
    RING(true, 2, 2, 8, 2, 8, 8, 2, 8, 2, 2);
    RING(false, 4, 4, 6, 4, 6, 6, 4, 6);
    fence *area = finish();
    assert_true(fence_contains(area, 1, 5));
    assert_false(fence_contains(area, 3, 5));
    assert_true(fence_contains(area, 5, 5));
    assert_false(fence_contains(area, 5, 11));
    fence_free(area);
}

TEST(a_ring_may_cross_longitude_180)
{
    RING(false, 170, -10, -170, -10, -170, 10, 170, 10);
    RING(true, -178, -1, 178, -1, 178, 1, -178, 1);
    fence *area = finish();
    const double inside[] = {175, 180, -180, -175}, outside[] = {0, 169, -169};
    for (size_t i = 0; i < COUNT_OF(inside); i++)
        assert_true(fence_contains(area, 5, inside[i]));
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        assert_false(fence_contains(area, 5, outside[i]));
    assert_false(fence_contains(area, 0, 179) || fence_contains(area, 0, -179));
    fence_free(area);
}

TEST(a_band_and_a_cap_go_round_the_globe)
{
    RING(false, -180, 10, 180, 10, 180, 20, -180, 20);
    RING(false, -180, -90, 180, -90, 180, -70, 60, -60, -60, -60, -180, -70);
    fence *area = finish();
    for (int longitude = -180; longitude <= 180; longitude += 45) {
        assert_true(fence_contains(area, 15, longitude) && fence_contains(area, -80, longitude));
        assert_false(fence_contains(area, 0, longitude));
    }
    fence_free(area);
}

TEST(a_point_on_a_shared_edge_is_in_just_one_area)
{
    RING(false, 0, 0, 4, 0, 4, 4);
    fence *below = finish();
    RING(false, 0, 0, 4, 4, 0, 4);
    fence *above = finish();
    for (int step = 1; step < 40; step++)
        assert_true(fence_contains(below, step * 0.1, step * 0.1) !=
                    fence_contains(above, step * 0.1, step * 0.1));
    fence_free(below);
    fence_free(above);
}

static double flower_radius(double angle)
{
    return 2 + sin(7 * angle);
}

TEST(a_ring_of_many_points_agrees_with_its_formula)
{
    double degrees[2 * MAX_POINTS];
    for (size_t i = 0; i < MAX_POINTS; i++) {
        double angle = 2 * M_PI * (double)i / MAX_POINTS;
        degrees[2 * i] = remainder(179 + flower_radius(angle) * cos(angle), 360);
        degrees[2 * i + 1] = flower_radius(angle) * sin(angle);
    }
    add_ring(false, degrees, COUNT_OF(degrees));
    fence *area = finish();
    prng random = {1};
    for (int i = 0; i < 5000; i++) {
        double x = prng_unit(&random) * 8 - 4, y = prng_unit(&random) * 8 - 4;
        double margin = flower_radius(atan2(y, x)) - hypot(x, y);
        if (fabs(margin) > 0.01)
            assert_int_equal(fence_contains(area, y, remainder(179 + x, 360)), margin > 0);
    }
    fence_free(area);
}

TEST(a_shape_that_is_no_area_is_refused)
{
    RING(false, 0, 0, 1, 1);
    assert_null(finish());
    RING(true, 0, 0, 1, 1, 1, 0);
    assert_null(finish());
    RING(false, 0, 0, 1, 91, 1, 0);
    assert_null(finish());
    assert_contains(err.text, "off the globe");
    assert_null(finish());
}

RUN_TESTS(cmocka_unit_test(a_hole_is_outside_and_an_island_in_it_inside),
          cmocka_unit_test(a_ring_may_cross_longitude_180),
          cmocka_unit_test(a_band_and_a_cap_go_round_the_globe),
          cmocka_unit_test(a_point_on_a_shared_edge_is_in_just_one_area),
          cmocka_unit_test(a_ring_of_many_points_agrees_with_its_formula),
          cmocka_unit_test(a_shape_that_is_no_area_is_refused))
