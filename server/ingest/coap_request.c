#include "server/ingest/coap_request.h"

#include "common/base/log.h"
#include "server/ingest/address.h"

#include <coap3/coap.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_SIZE = 4, VERSION_BITS = 1 << 6, PAYLOAD_MARKER = 0xFF };

request_parser *request_parser_new(void)
{
    coap_set_log_level(0); /* it would log each malformed option; we count them */
    coap_pdu_t *self = coap_pdu_init(COAP_MESSAGE_NON, 0, 0, DATAGRAM_MAX_SIZE);
    if (!self) {
        log_error("out of memory");
        abort();
    }
    return self;
}

void request_parser_free(request_parser *self)
{
    coap_delete_pdu(self);
}

static void refuse(request_head *head, reply_code code, const char *complaint)
{
    head->code = code;
    head->complaint = complaint;
}

static void check_options(const coap_pdu_t *message, request_head *head)
{
    coap_opt_iterator_t options;
    coap_option_iterator_init(message, &options, COAP_OPT_ALL);
    for (const coap_opt_t *option; (option = coap_option_next(&options));) {
        switch (options.number) {
        case COAP_OPTION_URI_HOST:
        case COAP_OPTION_URI_PORT:
        case COAP_OPTION_ACCEPT:
            break;
        case COAP_OPTION_URI_PATH:
        case COAP_OPTION_URI_QUERY:
            if (coap_opt_length(option) > 0)
                refuse(head, CODE_NOT_FOUND, "post to /");
            break;
        default:
            if (options.number % 2 == 1) /* critical */
                refuse(head, CODE_BAD_OPTION, "post one datagram, without options");
        }
    }
}

request_head request_parse(request_parser *self, bytes message, bytes *payload)
{
    *payload = (bytes){0};
    request_head head = {.code = CODE_NONE};
    if (message.size < HEADER_SIZE)
        return head;
    /* These are read here, since a message that does not parse is still owed a Reset. */
    head.is_confirmable = (message.data[0] & 0xF0) == (VERSION_BITS | COAP_MESSAGE_CON << 4);
    head.message_id = (uint16_t)(message.data[2] << 8 | message.data[3]);
    if ((message.data[0] & 0x0F) > TOKEN_MAX_SIZE ||
        !coap_pdu_parse(COAP_PROTO_DTLS, message.data, message.size, self))
        return head;
    unsigned method = coap_pdu_get_code(self);
    if (coap_pdu_get_type(self) > COAP_MESSAGE_NON || method == 0 || method >> 5 != 0)
        return head;

    coap_bin_const_t token = coap_pdu_get_token(self);
    head.token_size = (uint8_t)token.length;
    if (token.length > 0)
        memcpy(head.token, token.s, token.length);
    head.code = CODE_CHANGED;
    if (method != COAP_REQUEST_CODE_POST)
        refuse(&head, CODE_WRONG_METHOD, "only POST is allowed");
    check_options(self, &head);
    coap_get_data(self, &payload->size, &payload->data);
    return head;
}

void request_write_reply(const request_head *head, uint16_t own_id, bytes payload, buffer *out)
{
    unsigned type = head->code == CODE_NONE ? COAP_MESSAGE_RST
                    : head->is_confirmable  ? COAP_MESSAGE_ACK
                                            : COAP_MESSAGE_NON;
    uint16_t id = head->is_confirmable ? head->message_id : own_id;
    uint8_t header[HEADER_SIZE] = {(uint8_t)(VERSION_BITS | type << 4 | head->token_size),
                                   (uint8_t)head->code, (uint8_t)(id >> 8), (uint8_t)id};
    buffer_clear(out);
    buffer_append(out, header, sizeof header);
    buffer_append(out, head->token, head->token_size);
    if (payload.size > 0) {
        buffer_append(out, &(uint8_t){PAYLOAD_MARKER}, 1);
        buffer_append(out, payload.data, payload.size);
    }
}
