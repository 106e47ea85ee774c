#include "agent/source/bus_port.h"

#include "agent/source/can_link.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/memory.h"

#include <net/if.h>
#include <string.h>

const char *bus_state_name(bus_state state)
{
    static const char *const NAMES[] = {
        [BUS_MISSING] = "missing",
        [BUS_DOWN] = "down",
        [BUS_SEARCHING] = "searching",
        [BUS_ACTIVE] = "active",
        [BUS_ERROR_PASSIVE] = "error-passive",
        [BUS_OFF] = "bus-off",
    };
    return NAMES[state];
}

void bus_port_init(bus_port *self, const bus_settings *settings)
{
    *self = (bus_port){*settings, bus_plan_start(settings), .socket.route.descriptor = -1};
    self->settings.socket = settings->socket ? text_copy(settings->socket) : NULL;
}

void bus_port_close(bus_port *self)
{
    frame_socket_close(&self->socket);
    free(self->settings.socket);
}

/* The link's state, with a socket open on it unless it is missing. */
static link_state attach(bus_port *self)
{
    const char *interface = self->settings.interface;
    frame_socket *socket = &self->socket;
    if (self->settings.socket) {
        bool open = socket->route.descriptor >= 0 ||
                    frame_socket_open_path(socket, self->settings.socket, &self->problem);
        return (link_state){open ? BUS_ACTIVE : BUS_MISSING};
    }
    link_state link = can_link_read(interface, &self->problem);
    if (link.state == BUS_MISSING || socket->interface_index != if_nametoindex(interface))
        frame_socket_close(socket);
    if (link.state != BUS_MISSING && socket->route.descriptor < 0 &&
        !frame_socket_open_can(socket, interface, &self->problem))
        return (link_state){BUS_MISSING};
    return link;
}

static error describe_working(const bus_port *self)
{
    const link_state *link = &self->plan.link;
    error line;
    if (!link->is_controller)
        error_format(&line, "reading %s as it is",
                     self->settings.socket ? self->settings.socket : "a virtual interface");
    else if (link->setup.data_bitrate)
        error_format(&line, "CAN FD at %u and %u bit/s, %s", link->setup.bitrate,
                     link->setup.data_bitrate,
                     link->setup.listen_only ? "listen-only" : "not listen-only");
    else
        error_format(&line, "%u bit/s, %s", link->setup.bitrate,
                     link->setup.listen_only ? "listen-only" : "not listen-only");
    return line;
}

static void log_state(bus_port *self)
{
    bus_state state = bus_plan_state(&self->plan);
    bool has_problem = self->problem.text[0];
    error line;
    if (state == BUS_SEARCHING)
        error_format(&line, "listening for its bit rate");
    else if (state == BUS_MISSING || state == BUS_DOWN)
        error_format(&line, "%s: %s; waiting for it", bus_state_name(state), self->problem.text);
    else if (state != BUS_ACTIVE)
        error_format(&line, "%s; check the bit rate, wiring and termination",
                     bus_state_name(state));
    else if (has_problem)
        error_format(&line, "%s; using it as it is: %s", self->problem.text,
                     describe_working(self).text);
    else
        line = describe_working(self);

    if (strcmp(line.text, self->logged.text) == 0)
        return;
    self->logged = line;
    bool is_fine = state == BUS_SEARCHING || (state == BUS_ACTIVE && !has_problem);
    (is_fine ? log_info : log_warning)("%s: %s", self->settings.interface, line.text);
}

void bus_port_review(bus_port *self)
{
    if (self->plan.link.state == BUS_OFF)
        log_state(self);
    if (!self->plan.as_it_is)
        self->problem.text[0] = '\0';
    link_state link = attach(self);
    link_setup setup;
    if (bus_plan_review(&self->plan, &link, clock_boot_us(), &setup)) {
        setup_result result =
            can_link_apply(self->settings.interface, &link, &setup, &self->problem);
        link = attach(self);
        bus_plan_applied(&self->plan, result, &link, clock_boot_us());
    }
    log_state(self);
}

bool bus_port_receive(bus_port *self, reading frames[FRAME_BATCH], size_t *count)
{
    *count = 0;
    if (self->socket.route.descriptor < 0)
        return false;
    receive_result result = frame_socket_receive(&self->socket, frames, count);
    if (result == RECEIVE_INTERRUPTED)
        bus_plan_interrupt(&self->plan);
    for (size_t i = 0; i < *count; i++) {
        ++*(frames[i].frame.flags & FRAME_ERROR ? &self->error_frames : &self->frames);
        bus_plan_hear(&self->plan, &frames[i].frame);
    }
    return result == RECEIVED_SOME;
}

void bus_port_report(const bus_port *self, bus_status *status)
{
    status->state = bus_plan_state(&self->plan);
    status->bitrate = status->state == BUS_SEARCHING ? 0 : self->plan.link.setup.bitrate;
    status->can_transmit = bus_plan_may_transmit(&self->plan) && self->socket.route.descriptor >= 0;
    status->frames = self->frames;
    status->error_frames = self->error_frames;
    status->dropped_by_kernel = self->socket.dropped_by_kernel;
    status->malformed = self->socket.malformed;
    if (status->state == BUS_MISSING || status->state == BUS_DOWN)
        status->problem = self->problem;
    else
        status->problem.text[0] = '\0';
}
