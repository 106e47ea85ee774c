/* With real descriptors. SocketCAN itself is tested under tests/vm. */
#include "agent/source/sources.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tests/support/unit.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/can.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <termios.h>
#include <unistd.h>

#define RMC "$GNRMC,120000.00,A,4807.038,N,01131.000,E,022.4,084.4,230324,,*2B"

#define WAIT_UNTIL(condition)                                                                      \
    for (int64_t end_us = clock_boot_us() + MINUTE_US; !(condition); clock_sleep_us(2000))         \
    assert_true(clock_boot_us() < end_us)

static bus_settings stand_in(const char *interface)
{
    bus_settings bus = {.socket = text_copy(scratch_path(interface))};
    snprintf(bus.interface, sizeof bus.interface, "%s", interface);
    return bus;
}

static sources *open_buses(bus_settings *buses, size_t count)
{
    sources *inputs = sources_open(buses, count, NULL, &(error){0});
    assert_non_null(inputs);
    for (size_t i = 0; i < count; i++)
        free(buses[i].socket);
    return inputs;
}

static int connect_to(const char *interface)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", scratch_path(interface));
    int peer = socket(AF_UNIX, SOCK_DGRAM, 0);
    assert_int_equal(bind(peer, (struct sockaddr *)&address, sizeof address.sun_family), 0);
    assert_int_equal(connect(peer, (struct sockaddr *)&address, sizeof address), 0);
    return peer;
}

static void put(int descriptor, const void *data, size_t size)
{
    assert_int_equal(write(descriptor, data, size), size);
}

static void put_frame(int peer, canid_t id)
{
    put(peer, &(struct can_frame){id, .len = 8}, CAN_MTU);
}

static void put_text(int descriptor, const char *text)
{
    put(descriptor, text, strlen(text));
}

static reading take(sources *inputs)
{
    reading next;
    assert_int_equal(poll(&(struct pollfd){sources_descriptor(inputs), POLLIN}, 1, 60000), 1);
    assert_int_equal(sources_take(inputs, &next, 1), 1);
    return next;
}

TEST(frames_of_two_buses_come_in_order_with_the_times_at_which_they_arrived)
{
    sources *inputs = open_buses((bus_settings[]){stand_in("a"), stand_in("b")}, 2);
    int peers[] = {connect_to("a"), connect_to("b")};
    int64_t sent_us[101] = {clock_boot_us()};
    for (canid_t i = 0; i < 100; i++) {
        put_frame(peers[i % 2], i);
        sent_us[i + 1] = clock_boot_us();
    }
    int64_t last_us = 0;
    for (canid_t count = 0, next_id[] = {0, 1}; count < 100; count++) {
        bus_frame frame = take(inputs).frame;
        assert_string_equal(frame.interface, frame.id % 2 ? "b" : "a");
        assert_int_equal(frame.id, next_id[frame.id % 2]);
        next_id[frame.id % 2] += 2;
        assert_true(frame.time_us >= MAX(last_us, sent_us[frame.id] - MILLISECOND_US));
        last_us = frame.time_us;
    }
    assert_true(last_us <= sent_us[100] + MILLISECOND_US);
    sources_close(inputs);
}

TEST(fd_and_error_frames_pass_and_what_is_no_frame_is_counted)
{
    sources *inputs = open_buses((bus_settings[]){stand_in("fd")}, 1);
    int peer = connect_to("fd");
    put_text(peer, "hello");
    put(peer, &(struct can_frame){1, .len = 9}, CAN_MTU);
    put(peer, (char[200]){0}, 200);
    put(peer, &(struct canfd_frame){CAN_EFF_FLAG | 0x123, 64, CANFD_BRS, .data[63] = 7}, CANFD_MTU);
    put_frame(peer, CAN_ERR_FLAG | 0x20);

    bus_frame frame = take(inputs).frame;
    assert_int_equal(frame.flags, FRAME_EXTENDED | FRAME_FD | FRAME_BIT_RATE_SWITCH);
    assert_int_equal(frame.id, 0x123);
    assert_int_equal(frame.data[63], 7);
    assert_int_equal(take(inputs).frame.flags, FRAME_ERROR);
    bus_status status = sources_bus_status(inputs, 0);
    assert_int_equal(status.malformed, 3);
    assert_int_equal(status.frames, 1);
    assert_int_equal(status.error_frames, 1);
    sources_close(inputs);
}

TEST(two_seconds_of_a_full_bus_wait_for_a_reader_that_has_stalled)
{
    enum { FRAMES = 2 * 8000 };
    sources *inputs = open_buses((bus_settings[]){stand_in("full")}, 1);
    int peer = connect_to("full");
    for (canid_t i = 0; i < FRAMES; i++)
        put_frame(peer, CAN_EFF_FLAG | i);
    for (canid_t i = 0; i < FRAMES; i++)
        assert_int_equal(take(inputs).frame.id, i);
    assert_int_equal(sources_bus_status(inputs, 0).dropped_by_queue, 0);
    sources_close(inputs);
}

TEST(it_sends_only_where_allowed_after_clean_frames_and_a_full_queue_does_not_block)
{
    bus_settings buses[] = {stand_in("mute"), stand_in("talk")};
    buses[1].transmit = true;
    sources *inputs = open_buses(buses, 2);
    int mute = connect_to("mute"), talk = connect_to("talk");
    bus_frame request = {.id = 0x7DF, .length = 8, .interface = "talk"};
    assert_false(sources_send(inputs, &request));
    WAIT_UNTIL((put_frame(mute, 1), put_frame(talk, 1), sources_send(inputs, &request)));
    struct can_frame sent;
    assert_int_equal(read(talk, &sent, sizeof sent), CAN_MTU);
    assert_int_equal(sent.can_id, 0x7DF);
    assert_false(sources_send(inputs, &(bus_frame){.id = 0x7DF, .interface = "mute"}));

    int accepted = 0;
    while (sources_send(inputs, &request))
        assert_true(++accepted < 100000);
    sources_close(inputs);
}

TEST(a_bus_that_is_missing_says_why_and_heals)
{
    sources *inputs = open_buses((bus_settings[]){stand_in("late/can")}, 1);
    bus_status status = sources_bus_status(inputs, 0);
    assert_int_equal(status.state, BUS_MISSING);
    assert_contains(status.problem.text, "No such file or directory");
    assert_int_equal(mkdir(scratch_path("late"), 0700), 0);
    WAIT_UNTIL(sources_bus_status(inputs, 0).state == BUS_ACTIVE);
    put_frame(connect_to("late/can"), 5);
    assert_int_equal(take(inputs).frame.id, 5);
    sources_close(inputs);
}

static sources *open_gnss(gnss_settings settings)
{
    sources *inputs = sources_open(NULL, 0, &settings, &(error){0});
    assert_non_null(inputs);
    return inputs;
}

static void wait_until_open(sources *inputs)
{
    WAIT_UNTIL(!sources_gnss_status(inputs).problem.text[0]);
}

static void expect_sentence(sources *inputs, const char *text)
{
    reading next = take(inputs);
    assert_int_equal(next.kind, READING_SENTENCE);
    assert_string_equal(next.sentence.text, text);
}

TEST(a_serial_receiver_is_read_among_binary_noise_and_again_after_being_unplugged)
{
    sources *inputs = open_gnss((gnss_settings){(char *)scratch_path("gps"), 38400});
    for (int plugged = 0; plugged < 2; plugged++) {
        WAIT_UNTIL(sources_gnss_status(inputs).problem.text[0]);
        int receiver = posix_openpt(O_RDWR | O_NOCTTY);
        assert_int_equal(unlockpt(receiver), 0);
        assert_int_equal(symlink(ptsname(receiver), scratch_path("gps")), 0);
        wait_until_open(inputs);
        struct termios line;
        assert_int_equal(tcgetattr(receiver, &line), 0);
        assert_int_equal(cfgetispeed(&line), B38400);
        put_text(receiver, "1.000,E*00\r\n\xB5\x62$\x01\x07\n$GPGS" RMC "\r\n");
        expect_sentence(inputs, RMC);
        unlink(scratch_path("gps"));
        close(receiver);
    }
    sources_close(inputs);
}

TEST(a_file_is_followed_from_its_end_and_through_rotation)
{
    char *path = (char *)scratch_file("nmea", "$GPOLD,1*00\n");
    sources *inputs = open_gnss((gnss_settings){path});
    wait_until_open(inputs);
    put_text(open(path, O_WRONLY | O_APPEND), RMC "\n");
    expect_sentence(inputs, RMC);
    scratch_file("nmea", "$GPNEW,1*00\n");
    expect_sentence(inputs, "$GPNEW,1*00");
    sources_close(inputs);
}

TEST(gpsd_is_asked_for_nmea_and_again_after_it_restarts)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 1), 0);
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    sources *inputs = open_gnss((gnss_settings){.gpsd = {"127.0.0.1", ntohs(address.sin_port)}});
    for (int run = 0; run < 2; run++) {
        int gpsd = accept(listener, NULL, NULL);
        char asked[100] = {0};
        assert_true(read(gpsd, asked, sizeof asked - 1) > 0);
        assert_contains(asked, "\"nmea\":true");
        put_text(gpsd, "{\"class\":\"VERSION\"}\r\n" RMC "\r\n");
        expect_sentence(inputs, RMC);
        close(gpsd);
    }
    sources_close(inputs);
}

RUN_TESTS(
    cmocka_unit_test(frames_of_two_buses_come_in_order_with_the_times_at_which_they_arrived),
    cmocka_unit_test(fd_and_error_frames_pass_and_what_is_no_frame_is_counted),
    cmocka_unit_test(two_seconds_of_a_full_bus_wait_for_a_reader_that_has_stalled),
    cmocka_unit_test(
        it_sends_only_where_allowed_after_clean_frames_and_a_full_queue_does_not_block),
    cmocka_unit_test(a_bus_that_is_missing_says_why_and_heals),
    cmocka_unit_test(a_serial_receiver_is_read_among_binary_noise_and_again_after_being_unplugged),
    cmocka_unit_test(a_file_is_followed_from_its_end_and_through_rotation),
    cmocka_unit_test(gpsd_is_asked_for_nmea_and_again_after_it_restarts))
