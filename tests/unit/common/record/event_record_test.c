#include "common/record/event_record.h"

#include "common/base/memory.h"
#include "common/record/limits.h"
#include "tests/support/unit.h"

#include <string.h>

static Wire__Record *round_trip(const vehicle_event *event)
{
    Wire__Record head = WIRE__RECORD__INIT;
    head.number = RECORD_MAX_NUMBER;
    head.lane = WIRE__LANE__EVENTS;
    head.time_us = TIME_LIMIT_US;
    head.boot = 1;
    buffer encoded = {0};
    event_record_append(head, event, &encoded);
    assert_in_range(encoded.size, 1, RECORD_MAX_SIZE);
    Wire__Record *record = wire__record__unpack(NULL, encoded.size, encoded.data);
    buffer_free(&encoded);
    return record;
}

TEST(an_event_fits_a_record_however_long_its_names_and_values_are)
{
    char text[2000] = {0};
    memset(text, 'x', sizeof text - 1);
    const char *end = text + sizeof text - 1;
    for (size_t name_length = 1; name_length < 300; name_length += 7) {
        for (size_t value_length = 1; value_length < sizeof text; value_length *= 2) {
            vehicle_event event = {.type = end - name_length};
            for (size_t i = 0; i < EVENT_MAX_FIELDS; i++)
                event.fields[i] = (event_field){end - name_length, end - value_length};
            Wire__Record *record = round_trip(&event);
            assert_true(record->event->n_fields > 0);
            for (size_t i = 0; i < record->event->n_fields; i++) {
                assert_int_equal(strlen(record->event->fields[i]->name), name_length);
                assert_in_range(strlen(record->event->fields[i]->value), MIN(value_length, 32),
                                value_length);
            }
            wire__record__free_unpacked(record, NULL);
        }
    }
}

RUN_TESTS(cmocka_unit_test(an_event_fits_a_record_however_long_its_names_and_values_are))
