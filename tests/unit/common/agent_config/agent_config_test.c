#include "common/agent_config/agent_config.h"

#include "tests/support/unit.h"

#define ENROLLED                                                                                   \
    "[vehicle]\nname = van\n[uplink]\nserver = coaps://[::1]:99\nkey = "                           \
    "000102030405060708090a0b0c0d0e0f\n"

static agent_config *config;
static error err;

static int stop(void **state)
{
    (void)state;
    agent_config_free(config);
    config = NULL;
    return 0;
}

static bool read_first(const char *text)
{
    stop(NULL);
    config = agent_config_new();
    return agent_config_read_file(config, scratch_file("agent.conf", text), &err);
}

static char *no_file(void *context, const char *name)
{
    (void)context, (void)name;
    return NULL;
}

static bool read_remote(const char *local, const char *remote)
{
    assert_true(read_first(local));
    return agent_config_read_remote(config, "remote", remote, (config_files){no_file}, &err);
}

TEST(an_error_names_file_line_key_and_what_came)
{
    assert_false(read_first("[gnss]\nbaud = 96000\n"));
    assert_contains(err.text, "agent.conf:2: [gnss] baud: expected 4800, 9600, ");
    assert_false(read_first("\n[can can0]\nbitrate = 500 kbaud\n"));
    assert_contains(err.text, "agent.conf:3: [can can0] bitrate: expected bits per second such as "
                              "500000, got \"500 kbaud\"");
}

TEST(an_unknown_key_or_section_suggests_the_nearest)
{
    assert_false(read_first("[uplink]\nflsuh = 2s\n"));
    assert_contains(err.text, "agent.conf:2");
    assert_contains(err.text, "flush");
    assert_false(read_first("[spol]\npath = x\n"));
    assert_contains(err.text, "spool");
}

TEST(a_wrong_key_is_not_quoted)
{
    assert_false(read_first("[uplink]\nkey = 0123456789abcdef0123456789abcdeg\n"));
    assert_null(strstr(err.text, "0123456789"));
}

TEST(a_file_as_people_type_it_reads_like_a_clean_one)
{
    assert_true(read_first("\xEF\xBB\xBF# title\r\n[Uplink]\r\n  Flush = 500 MS ; "
                           "soon\r\n\r\n\tresolution=1ms\r\n[CAN  can0 ]\r\nBitRate: "
                           "250000\r\n[spool]\r\nmax_size = 1 mib"));
    assert_int_equal(config->flush_us, 500000);
    assert_int_equal(config->tick_us, 1000);
    assert_int_equal(config->buses[0].settings.bitrate, 250000);
    assert_int_equal(config->spool_max_size, 1 << 20);
}

TEST(a_later_file_overrides_and_paths_start_at_their_file)
{
    assert_true(read_first(ENROLLED "[can can0]\nbitrate = 250000\ndbc = a.dbc\ndbc = b.dbc\n"));
    assert_int_equal(config->buses[0].dbc_paths.count, 2);
    assert_true(agent_config_read_file(
        config, scratch_file("more.conf", "[can can0]\ndbc = c.dbc\n"), &err));
    assert_int_equal(config->bus_count, 1);
    assert_int_equal(config->buses[0].settings.bitrate, 250000);
    assert_int_equal(config->buses[0].dbc_paths.count, 1);
    assert_string_equal(config->buses[0].dbc_paths.items[0], scratch_path("c.dbc"));
    assert_true(agent_config_check(config, &err));
    assert_string_equal(config->server.host, "::1");
}

TEST(the_bus_is_listened_to_unless_transmitting_is_asked_for)
{
    assert_true(read_first(ENROLLED "[can can0]\n[obd]\ninterface = can0\n"));
    assert_int_equal(config->bus_count, 1);
    assert_false(config->buses[0].settings.transmit);
    assert_false(agent_config_check(config, &err));
    assert_contains(err.text, "transmit = on");
}

TEST(a_remote_config_transmits_only_where_the_local_one_allows)
{
    assert_false(read_remote("[can can0]\nbitrate = auto\n", "[can can0]\ntransmit = on\n"));
    assert_false(read_remote(ENROLLED, "[can can1]\ntransmit = on\n"));
    assert_false(read_remote(ENROLLED, "[can can0]\ntransmit = allow\ntransmit = on\n"));
    assert_false(read_remote("[can can0]\ntransmit = on\n", "[obd]\nprobe = 30s\n"));
    assert_true(read_remote("[can can0]\ntransmit = allow\n", "[can can0]\ntransmit = on\n"));
    assert_true(config->buses[0].settings.transmit);
}

TEST(a_remote_config_cannot_name_the_vehicles_key_or_files)
{
    const char *refused[] = {"[uplink]\nkey_file = /etc/shadow\n",
                             "[spool]\npath = x\n",
                             "[vehicle]\nname = x\n",
                             "[gnss]\ndevice = /dev/zero\n",
                             "[can can0]\ndbc = /etc/passwd\n",
                             "[power]\nwake_above = 99\n"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(read_remote(ENROLLED, refused[i]));
    assert_false(read_remote(ENROLLED, "[uplink]\nkey_generation = 2\n"));
    assert_int_equal(config->key.generation, 1);
}

TEST(an_id_filter_takes_ids_ranges_and_masks)
{
    id_filter ids;
    assert_true(id_filter_parse("7e8, 0x100-1FF 18FEF100:00FFFF00", &ids, &err));
    assert_true(id_filter_passes(&ids, 0x7E8) && id_filter_passes(&ids, 0x1FF) &&
                id_filter_passes(&ids, 0x0CFEF127));
    assert_false(id_filter_passes(&ids, 0x200));
    assert_false(id_filter_parse("7E8, engine", &ids, &err));
}

TEST(every_shipped_config_reads)
{
    const char *files[] = {"agent.conf",
                           "obd-car.conf",
                           "fms-truck.conf",
                           "dbc-vehicle.conf",
                           "raspberry-pi/agent.conf",
                           "rootfs/etc/caravan/agent.conf"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_true(read_first(ENROLLED));
        char *path = text_format("firmware-cfg/%s", files[i]);
        if (!agent_config_read_file(config, path, &err) || !agent_config_check(config, &err))
            fail_msg("%s", err.text);
        free(path);
    }
}

RUN_TESTS(cmocka_unit_test_teardown(an_error_names_file_line_key_and_what_came, stop),
          cmocka_unit_test_teardown(an_unknown_key_or_section_suggests_the_nearest, stop),
          cmocka_unit_test_teardown(a_wrong_key_is_not_quoted, stop),
          cmocka_unit_test_teardown(a_file_as_people_type_it_reads_like_a_clean_one, stop),
          cmocka_unit_test_teardown(a_later_file_overrides_and_paths_start_at_their_file, stop),
          cmocka_unit_test_teardown(the_bus_is_listened_to_unless_transmitting_is_asked_for, stop),
          cmocka_unit_test_teardown(a_remote_config_transmits_only_where_the_local_one_allows,
                                    stop),
          cmocka_unit_test_teardown(a_remote_config_cannot_name_the_vehicles_key_or_files, stop),
          cmocka_unit_test_teardown(an_id_filter_takes_ids_ranges_and_masks, stop),
          cmocka_unit_test_teardown(every_shipped_config_reads, stop))
