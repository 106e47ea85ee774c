/* CoAP as the uplink uses it: requests parsed by libcoap, and replies without options. */
#pragma once

#include "common/base/buffer.h"

enum { TOKEN_MAX_SIZE = 8 };

/* The class times 32, plus the detail. */
typedef enum {
    CODE_NONE = 0, /* no request: a confirmable one is answered with a Reset */
    CODE_CHANGED = 2 << 5 | 4,
    CODE_BAD_REQUEST = 4 << 5 | 0,
    CODE_BAD_OPTION = 4 << 5 | 2,
    CODE_NOT_FOUND = 4 << 5 | 4,
    CODE_WRONG_METHOD = 4 << 5 | 5,
} reply_code;

/* All that a reply needs. */
typedef struct {
    reply_code code;
    const char *complaint; /* the payload of an error */
    bool is_confirmable;
    uint16_t message_id;
    uint8_t token[TOKEN_MAX_SIZE], token_size;
} request_head;

typedef struct coap_pdu_t request_parser;

request_parser *request_parser_new(void);
void request_parser_free(request_parser *self);

/* The code is CODE_CHANGED for a POST to "/"; its payload is valid until the next call. */
request_head request_parse(request_parser *self, bytes message, bytes *payload);

/* Replaces what `out` holds. `own_id` numbers a reply that is no acknowledgement. */
void request_write_reply(const request_head *head, uint16_t own_id, bytes payload, buffer *out);
