#include "common/config/suggest.h"

#include "tests/support/unit.h"

TEST(of_the_names_that_contain_the_word_the_shortest_is_suggested)
{
    suggestion nearest = {.typed = "Speed"};
    suggestion_offer(&nearest, "Wheels.SpeedSensorFault");
    suggestion_offer(&nearest, "Car.Speed");
    suggestion_offer(&nearest, "Cruise.SetSpeed");
    suggestion_offer(&nearest, "Car.Rpm");
    assert_string_equal(nearest.best, "Car.Speed");
}

RUN_TESTS(cmocka_unit_test(of_the_names_that_contain_the_word_the_shortest_is_suggested))
