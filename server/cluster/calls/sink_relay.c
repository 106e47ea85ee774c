#include "server/cluster/calls/sink_relay.h"

call_result sink_relay_serve(void *context, bytes request, buffer *reply, error *err)
{
    sink_request asked = {(sink_verb)take_number(&request)};
    asked.family = take_number(&request) == FAMILY_SINK ? FAMILY_SINK : FAMILY_NOTIFICATION;
    asked.vehicle = (uint32_t)take_number(&request);
    char name[sizeof(error)];
    take_text(&request, name, sizeof name);
    asked.name = name;
    asked.body = take_document(&request);
    sink_answer answer;
    bool is_open = sink_office_serve(((cluster *)context)->parts->sinks, &asked, &answer);
    json_decref(asked.body);
    *err = answer.err;
    put_number(reply, answer.result);
    put_bytes(reply, bytes_of_text(answer.err.text));
    put_document(reply, answer.shown);
    json_decref(answer.shown);
    return is_open ? CALL_DONE : CALL_UNANSWERED;
}

sink_answer sink_relay_ask(void *context, const sink_request *asked)
{
    cluster *self = context;
    buffer request = {0}, reply = {0};
    put_number(&request, asked->verb);
    put_number(&request, asked->family);
    put_number(&request, asked->vehicle);
    put_bytes(&request, bytes_of_text(asked->name ? asked->name : ""));
    put_document(&request, asked->body);
    int64_t patience_us = asked->is_hasty ? 0 : cluster_patience_us(self);
    sink_answer answer = {REGISTRY_FAILED};
    if (members_ask_holder(self->members, DUTY_LEASE, patience_us, CALL_SINKS,
                           buffer_bytes(&request), &reply, &answer.err) == CALL_DONE) {
        bytes rest = buffer_bytes(&reply);
        int64_t result = take_number(&rest);
        answer.result = (registry_result)CLAMP(result, REGISTRY_OK, REGISTRY_FAILED);
        take_text(&rest, answer.err.text, sizeof answer.err.text);
        answer.shown = take_document(&rest);
    } else {
        error_format_prefix(&answer.err, "the sinks");
    }
    buffer_free(&request);
    buffer_free(&reply);
    return answer;
}
