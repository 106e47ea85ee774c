#include "common/record/catalog.h"
#include "common/record/item.h"
#include "tests/support/unit.h"

static signal_label labels[] = {{-1, "rückwärts"}, {0, "park"}};
static const signal_def GEAR = {.name = "Box.Gear",
                                .interface = "can1",
                                .sender = "TCU",
                                .unit = "°",
                                .factor = 0.5,
                                .offset = -40,
                                .type = SIGNAL_SIGNED,
                                .kind = SIGNAL_ANGLE,
                                .bits = 7,
                                .labels = labels,
                                .label_count = 2,
                                .period_us = 100000,
                                .deadband = 1.5,
                                .longest_silence_us = 60000000};

static catalog *catalog_with(const signal_def *signal, error *err)
{
    signal_list signals = {0};
    array_push(&signals, signal_copy(&GEAR));
    array_push(&signals, signal_copy(signal));
    return catalog_new(&signals, err);
}

TEST(every_field_survives_the_trip)
{
    error err;
    catalog *sent = catalog_with(&GEAR, &err);
    catalog *got = catalog_from_item(buffer_bytes(&sent->item), &err);
    assert_non_null(got);
    assert_true(hash_equal(&sent->hash, &got->hash));
    assert_int_equal(got->signals.count, 2);
    const signal_def *gear = &got->signals.items[1];
    assert_string_equal(gear->name, "Box.Gear");
    assert_string_equal(gear->interface, "can1");
    assert_string_equal(gear->sender, "TCU");
    assert_string_equal(gear->unit, "°");
    assert_true(gear->factor == 0.5 && gear->offset == -40 && gear->deadband == 1.5);
    assert_true(gear->type == SIGNAL_SIGNED && gear->kind == SIGNAL_ANGLE && gear->bits == 7);
    assert_true(gear->period_us == 100000 && gear->longest_silence_us == 60000000);
    assert_string_equal(signal_label_of(gear, UINT64_MAX), "rückwärts");
    catalog_free(sent);
    catalog_free(got);
}

TEST(the_hash_follows_the_signals)
{
    error err;
    signal_def other = GEAR;
    other.factor = 0.25;
    catalog *first = catalog_with(&GEAR, &err), *same = catalog_with(&GEAR, &err);
    catalog *changed = catalog_with(&other, &err);
    assert_true(hash_equal(&first->hash, &same->hash));
    assert_false(hash_equal(&first->hash, &changed->hash));
    catalog_free(first);
    catalog_free(same);
    catalog_free(changed);
}

static void assert_refused(const char *content, const char *cause)
{
    buffer item = {0};
    error err;
    assert_true(item_pack(bytes_of_text(content), &item, &err));
    assert_null(catalog_from_item(buffer_bytes(&item), &err));
    assert_contains(err.text, cause);
    buffer_free(&item);
}

TEST(a_vehicles_bad_catalog_is_refused_with_the_cause)
{
    assert_refused("\x0A\x7F", "does not parse");
    assert_refused("\x0A\x02\x40\x08", "no name");
    assert_refused("\x0A\x03\x0A\x01\xB0", "not UTF-8");
    assert_refused("\x0A\x04\x0A\x02\xC0\x80", "not UTF-8");
    assert_refused("\x0A\x05\x0A\x03\xED\xA0\x80", "not UTF-8");
    assert_refused("\x0A\x05\x0A\x01x\x38\x09", "type 9");
    assert_refused("\x0A\x06\x0A\x01x\x40\x81\x02", "64 bits");
    assert_refused("\x0A\x0C\x0A\x01x\x29\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F", "finite");
    assert_refused("\x0A\x0B\x0A\x01x\x52\x02\x08\x04\x52\x02\x08\x02", "not in order");
    error err;
    assert_null(catalog_from_item(bytes_of_text("no zstd"), &err));
}

RUN_TESTS(cmocka_unit_test(every_field_survives_the_trip),
          cmocka_unit_test(the_hash_follows_the_signals),
          cmocka_unit_test(a_vehicles_bad_catalog_is_refused_with_the_cause))
