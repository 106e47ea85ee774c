#include "server/fleet/dispatcher.h"

#include "common/record/item.h"
#include "server/fleet/empty_config.h"
#include "server/query/book.h"
#include "server/store/registry/configs.h"
#include "server/store/registry/enrolment.h"
#include "server/store/registry/keys.h"
#include "server/store/registry/orders.h"
#include "tests/support/store_location.h"
#include "tests/support/unit.h"

#include <stdio.h>

enum { VAN = 1, TRUCK = 2 };

static registry *fleet;
static query_book *queries;
static dispatcher *subject;
static fleet_hooks hooks;
static error err;

/* Writes the notes that are waiting, as a stop does. */
static void restart(void)
{
    dispatcher_free(subject);
    subject = dispatcher_new(fleet, NULL, queries);
    hooks = dispatcher_hooks(subject);
}

static int set_up(void **state)
{
    (void)state;
    remove(scratch_path("register.db"));
    fleet = registry_open(scratch_location(), &err);
    enrolment list[] = {{.details.name = "van"}, {.details.name = "truck"}};
    queries = query_book_open(fleet, &err);
    subject = NULL;
    restart();
    return registry_enrol(fleet, list, 2, 1, &(size_t){0}, &err) != REGISTRY_OK;
}

static int tear_down(void **state)
{
    (void)state;
    dispatcher_free(subject);
    query_book_close(queries);
    registry_close(fleet);
    return 0;
}

static link_orders orders_for(uint32_t vehicle)
{
    link_orders orders = {0};
    hooks.find_orders(hooks.context, vehicle, &orders);
    return orders;
}

static content_hash push_to_van(const char *config, const char *file)
{
    bytes items[] = {bytes_of_text(config), bytes_of_text(file)};
    config_draft draft = {items, 2, {.vehicle = VAN}, .note = "", .author = ""};
    assert_int_equal(registry_add_config(fleet, &draft, 1, &(uint32_t){0}, &err), REGISTRY_OK);
    return hash_bytes(items[0]);
}

TEST(both_keys_hold_until_the_next_one_is_used)
{
    for (int repeat = 0; repeat < 2; repeat++)
        assert_int_equal(registry_rotate_keys(fleet, &(uint32_t){VAN}, 1, &err), REGISTRY_OK);
    assert_int_equal(orders_for(VAN).next_key.generation, 2);
    assert_int_equal(orders_for(TRUCK).next_key.generation, 0);
    hooks.connected(hooks.context, VAN, 1);
    restart();
    assert_true(hooks.key_is_valid(hooks.context, VAN, 1));
    assert_true(hooks.key_is_valid(hooks.context, VAN, 2));

    hooks.connected(hooks.context, VAN, 2);
    hooks.report_running(hooks.context, VAN, &(link_running){0});
    restart();
    assert_false(hooks.key_is_valid(hooks.context, VAN, 1));
    assert_true(hooks.key_is_valid(hooks.context, VAN, 2));
    assert_int_equal(orders_for(VAN).next_key.generation, 0);
}

TEST(a_note_in_flight_does_not_undo_a_revocation)
{
    registry_rotate_keys(fleet, &(uint32_t){VAN}, 1, &err);
    hooks.connected(hooks.context, VAN, 2);
    registry_revoke(fleet, VAN, &err);
    restart();
    for (uint32_t generation = 1; generation <= 2; generation++) {
        assert_false(hooks.key_is_valid(hooks.context, VAN, generation));
        assert_false(
            hooks.find_key(hooks.context, "van", generation, &(uint32_t){0}, &(link_key){0}, &err));
    }
}

TEST(a_vehicle_can_fetch_only_what_is_meant_for_it)
{
    push_to_van("config", "a private DBC");
    content_hash file = hash_bytes(bytes_of_text("a private DBC"));
    buffer piece = {0};
    assert_int_equal(hooks.read_item(hooks.context, TRUCK, &file, 0, &piece), 0);
    assert_int_equal(hooks.read_item(hooks.context, VAN, &file, UINT32_MAX, &piece), 13);
    assert_int_equal(hooks.read_item(hooks.context, VAN, &file, 10, &piece), 13);
    assert_string_equal(buffer_text(&piece), "DBC");
    buffer_free(&piece);
}

TEST(only_a_config_of_this_server_is_taken_back)
{
    link_running running = {.has_config = true, .config = push_to_van("ours", "file")};
    registry_stage_config(fleet, 1, CONFIG_REVERTED, &err);
    hooks.report_running(hooks.context, VAN, &running);
    link_orders orders = orders_for(VAN);
    assert_true(orders.has_config && is_empty_config(&orders.config));
    buffer content = {0};
    assert_true(item_unpack(empty_config_item(), &content, &err) && content.size == 0);
    buffer_free(&content);

    running.config = hash_bytes(bytes_of_text("another server's"));
    hooks.report_running(hooks.context, VAN, &running);
    assert_false(orders_for(VAN).has_config);
}

TEST(a_capture_is_ordered_once_even_if_the_vehicle_forgets_it)
{
    registry_order_capture(fleet, VAN, 60, "7E8", 5 * SECOND_US, &err);
    uint64_t first = orders_for(VAN).capture_id;
    hooks.report_running(hooks.context, VAN, &(link_running){.capture_id = first});
    restart();
    hooks.report_running(hooks.context, VAN, &(link_running){0});
    assert_int_equal(orders_for(VAN).capture_id, 0);
    registry_order_capture(fleet, VAN, 0, "", SECOND_US, &err); /* the clock has stepped back */
    assert_true(first > 0 && orders_for(VAN).capture_id > first);
}

/* clang-format off */
RUN_TESTS(
    cmocka_unit_test_setup_teardown(both_keys_hold_until_the_next_one_is_used, set_up, tear_down),
    cmocka_unit_test_setup_teardown(a_note_in_flight_does_not_undo_a_revocation, set_up, tear_down),
    cmocka_unit_test_setup_teardown(a_vehicle_can_fetch_only_what_is_meant_for_it, set_up, tear_down),
    cmocka_unit_test_setup_teardown(only_a_config_of_this_server_is_taken_back, set_up, tear_down),
    cmocka_unit_test_setup_teardown(a_capture_is_ordered_once_even_if_the_vehicle_forgets_it, set_up,
                                    tear_down))
