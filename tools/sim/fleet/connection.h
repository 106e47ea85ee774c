/* A simulated vehicle's DTLS connection, with the agent's cipher and a Connection ID.
 *
 * The agent's libcoap wants a socket for each connection, so this uses mbedtls directly. Reads no
 * clock, and leaves the network to its caller.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/hot_set.h"
#include "common/record/limits.h"

typedef struct {
    char name[VEHICLE_NAME_MAX_LENGTH + 1];
    char identity[VEHICLE_NAME_MAX_LENGTH + 12]; /* NAME:GENERATION */
    uint8_t key[KEY_MAX_SIZE];
    size_t key_size;
} credentials;

typedef struct {
    void (*send)(void *context, bytes datagram);
    void (*deliver)(void *context, bytes message); /* must not free the connection */
    void *context;
} connection_ends;

typedef enum { CONNECTION_SHAKING_HANDS, CONNECTION_OPEN, CONNECTION_FAILED } connection_state;

typedef struct connection connection;

/* The handshake starts at the first step. */
connection *connection_new(const credentials *who, connection_ends ends);
/* Takes leave of the server if it is open. */
void connection_free(connection *self);

/* Takes a datagram, or an empty one when connection_due_us has come. */
void connection_step(connection *self, int64_t now_us, bytes datagram);
/* When a flight of the handshake is to be repeated; else INT64_MAX. */
int64_t connection_due_us(const connection *self);
connection_state connection_get_state(const connection *self);

void connection_note_hot(const connection *self, hot_set *hot);

/* Only while it is open. */
void connection_write(connection *self, bytes message);
