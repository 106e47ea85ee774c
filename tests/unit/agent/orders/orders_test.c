#include "agent/orders/keyring.h"
#include "agent/orders/rollout.h"

#include "agent/state/state_files.h"
#include "common/base/file.h"
#include "tests/support/unit.h"

#include <sys/stat.h>

static const vehicle_key FIRST = {1, 16, "first"}, SECOND = {2, 16, "second"};
static const content_hash OLD = {{1}}, NEW = {{2}};

static state_place place_for(uint8_t enrolment)
{
    return (state_place){(char *)scratch_path("state"), {{enrolment}}};
}

TEST(after_a_cut_in_a_rotation_either_key_is_tried)
{
    keyring keys = {{FIRST}, 1};
    assert_true(keyring_offer(&keys, &SECOND, 0));
    state_place place = place_for(1);
    assert_true(state_save_keys(&place, &keys, &(error){0}));

    keys = state_load_keys(&place, &FIRST);
    assert_memory_equal(keys.keys[keys.in_use].secret, SECOND.secret, 16);
    keyring_refused(&keys);
    assert_memory_equal(keys.keys[keys.in_use].secret, FIRST.secret, 16);
    keyring_refused(&keys);
    assert_int_equal(keys.keys[keys.in_use].generation, 2);

    struct stat status;
    assert_int_equal(stat(scratch_path("state/keys"), &status), 0);
    assert_int_equal(status.st_mode & 077, 0);
}

TEST(a_new_key_that_fails_does_not_keep_the_vehicle_reconnecting)
{
    keyring keys = {{FIRST}, 1};
    assert_true(keyring_offer(&keys, &SECOND, 0));
    assert_false(keyring_offer(&keys, &SECOND, SECOND_US));
    keyring_refused(&keys);
    assert_false(keyring_offer(&keys, &SECOND, 2 * SECOND_US));
    assert_true(keyring_offer(&keys, &SECOND, MINUTE_US));
    assert_int_equal(keys.keys[1].generation, 1);
}

TEST(a_newly_enrolled_key_replaces_the_rotated_one)
{
    state_place place = place_for(1);
    assert_true(state_save_keys(&place, &(keyring){{SECOND}, 1}, &(error){0}));
    place = place_for(2);
    keyring keys = state_load_keys(&place, &FIRST);
    assert_int_equal(keys.count, 1);
    assert_int_equal(keys.keys[0].generation, 1);
}

TEST(a_damaged_state_file_counts_as_absent)
{
    state_place place = place_for(1);
    assert_true(folder_create(place.folder, &(error){0}));
    scratch_file("state/keys", "\xff\xff\xff");
    place = place_for(1);
    assert_int_equal(state_load_keys(&place, &FIRST).keys[0].generation, 1);
}

TEST(a_config_under_which_the_agent_keeps_restarting_is_rolled_back)
{
    rollout configs = {{true, OLD}};
    rollout_try(&configs, &NEW, 0);
    state_place place = place_for(1);
    int starts = 0;
    for (; configs.trial.is_set && starts < 100; starts++) {
        assert_true(state_save_orders(&place, &configs, 0, &(error){0}));
        configs = state_load_orders(&place, &(uint64_t){0});
        rollout_resume(&configs, 0);
    }
    assert_in_range(starts, 2, 5);
    assert_int_equal(rollout_running(&configs).hash.data[0], OLD.data[0]);
    assert_false(rollout_is_news(&configs, &NEW));
    assert_contains(configs.refusal.text, "rolled back");
}

RUN_TESTS(cmocka_unit_test(after_a_cut_in_a_rotation_either_key_is_tried),
          cmocka_unit_test(a_new_key_that_fails_does_not_keep_the_vehicle_reconnecting),
          cmocka_unit_test(a_newly_enrolled_key_replaces_the_rotated_one),
          cmocka_unit_test(a_damaged_state_file_counts_as_absent),
          cmocka_unit_test(a_config_under_which_the_agent_keeps_restarting_is_rolled_back))
