/* One DTLS connection to the server, carrying CoAP POSTs: libcoap on mbedtls, and nothing more. */
#pragma once

#include "agent/uplink/exchange.h"
#include "agent/uplink/resolver.h"
#include "common/agent_config/agent_config.h"

typedef struct dtls_link dtls_link;

typedef enum { LINK_DOWN, LINK_SHAKING_HANDS, LINK_UP } link_phase;

typedef struct {
    link_phase phase;
    bool heard;                          /* the server has answered at all */
    bool was_nudged;                     /* since the last call; see common/record/nudge.h */
    const char *failure;                 /* why it went down, where that is known; else NULL */
    uint64_t bytes_sent, bytes_received; /* IP bytes since the last call */
} link_news;

typedef struct {
    /* For each 2.04, from within dtls_link_wait. It must not call the link. */
    void (*take)(void *context, uint8_t token, const Wire__Reply *reply);
    void *context;
    /* The same for each error, with its code (400 for 4.00) and the server's text. */
    void (*take_refusal)(void *context, uint8_t token, unsigned code, bytes why);
} reply_sink;

dtls_link *dtls_link_new(reply_sink replies);
void dtls_link_free(dtls_link *self);

/* Starts a handshake, in place of any connection that there is. */
void dtls_link_open(dtls_link *self, const server_address *server, const char *name,
                    const vehicle_key *key, bool forward_secrecy);
void dtls_link_close(dtls_link *self);

void dtls_link_post(dtls_link *self, const exchange_post *post);
/* Until something comes, a signal is caught, or `descriptor` (unless negative) can be read. */
void dtls_link_wait(dtls_link *self, int64_t timeout_us, int descriptor);
link_news dtls_link_news(dtls_link *self);
