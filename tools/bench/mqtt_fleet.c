/* MQTT clients on loopback, over TLS with a pre-shared key each, at QoS 1.
 *
 *     mqtt_fleet PORT KEY FIRST COUNT BYTES PERIOD_MS
 *
 * Clients FIRST and on each publish BYTES once a period, evenly spread. With a period of 0 they
 * subscribe to everything instead. Prints a line once all are connected, and then the count of
 * messages acknowledged or received so far for each line on standard input. Ends with that input.
 */
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/random.h"

#include <inttypes.h>
#include <mosquitto.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

enum { KEEPALIVE_S = 3600, MAX_EVENTS = 256, MAX_PAYLOAD = 1200 };

typedef struct {
    int poller, port;
    const char *key;
    bool is_connected;
    uint64_t messages;
} fleet;

static void require(int status)
{
    if (status == MOSQ_ERR_SUCCESS)
        return;
    fprintf(stderr, "mqtt_fleet: %s\n", mosquitto_strerror(status));
    exit(1);
}

static void on_connect(struct mosquitto *client, void *context, int refusal)
{
    (void)client;
    require(refusal ? MOSQ_ERR_CONN_REFUSED : MOSQ_ERR_SUCCESS);
    ((fleet *)context)->is_connected = true;
}

static void on_acknowledged(struct mosquitto *client, void *context, int id)
{
    (void)client, (void)id;
    ((fleet *)context)->messages++;
}

static void on_message(struct mosquitto *client, void *context, const struct mosquitto_message *got)
{
    on_acknowledged(client, context, got->mid);
}

/* False once standard input has ended. */
static bool serve(fleet *self, int wait_ms)
{
    struct epoll_event events[MAX_EVENTS];
    int count = epoll_wait(self->poller, events, MAX_EVENTS, wait_ms);
    for (int i = 0; i < count; i++) {
        struct mosquitto *client = events[i].data.ptr;
        if (client) {
            require(mosquitto_loop_read(client, 1));
            require(mosquitto_loop_write(client, 1));
        } else if (read(STDIN_FILENO, &(char){0}, 1) == 1) {
            printf("%" PRIu64 "\n", self->messages);
        } else {
            return false;
        }
    }
    return true;
}

static struct mosquitto *connect_client(fleet *self, int number)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    struct mosquitto *client = mosquitto_new(name, false, self);
    require(client ? MOSQ_ERR_SUCCESS : MOSQ_ERR_ERRNO);
    mosquitto_connect_callback_set(client, on_connect);
    mosquitto_publish_callback_set(client, on_acknowledged);
    mosquitto_message_callback_set(client, on_message);
    require(mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1));
    require(mosquitto_tls_psk_set(client, self->key, name, NULL));
    self->is_connected = false;
    require(mosquitto_connect(client, "127.0.0.1", self->port, KEEPALIVE_S));
    epoll_ctl(self->poller, EPOLL_CTL_ADD, mosquitto_socket(client),
              &(struct epoll_event){EPOLLIN, {.ptr = client}});
    while (!self->is_connected) {
        require(mosquitto_loop_write(client, 1));
        serve(self, 1);
    }
    return client;
}

static void publish(struct mosquitto *client, int number, int size)
{
    uint8_t payload[MAX_PAYLOAD];
    random_secure(payload, (size_t)size);
    char topic[16];
    snprintf(topic, sizeof topic, "v/%d", number);
    require(mosquitto_publish(client, NULL, topic, size, payload, 1, false));
}

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    fleet self = {epoll_create1(0), atoi(argv[1]), argv[2]};
    int first = atoi(argv[3]), count = atoi(argv[4]), size = MIN(atoi(argv[5]), MAX_PAYLOAD);
    int64_t period_us = atoi(argv[6]) * MILLISECOND_US;
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    setlinebuf(stdout);
    mosquitto_lib_init();

    struct mosquitto **clients = memory_new((size_t)count, sizeof *clients);
    for (int i = 0; i < count; i++) {
        clients[i] = connect_client(&self, first + i);
        if (period_us == 0)
            require(mosquitto_subscribe(clients[i], NULL, "v/#", 1));
    }
    puts("connected");
    epoll_ctl(self.poller, EPOLL_CTL_ADD, STDIN_FILENO, &(struct epoll_event){EPOLLIN});
    int64_t began_us = clock_boot_us();
    for (int64_t sent = 0; serve(&self, period_us ? 1 : -1);)
        for (; period_us && sent < (clock_boot_us() - began_us) * count / period_us; sent++)
            publish(clients[sent % count], first + (int)(sent % count), size);
    free(clients);
    return 0;
}
