/* The API's routes. Each also stands in openapi/, and a test holds the two together. */
#pragma once

#include "server/api/request.h"

/* The most that a request's body may hold. */
enum { NO_BODY = 0, SMALL_BODY = 64 << 10, MEDIUM_BODY = 1 << 20, LARGE_BODY = 16 << 20 };

/* Beside a role: the route shows a limited token only its own vehicles; see request.h. */
enum { FOR_GROUPS = 0x100 };

/* ROW(method, path, least role, body limit, handler). The handler's name starts with route_. */
/* clang-format off */
#define ROUTES(ROW) \
    ROW(GET, "/healthz", ROLE_NONE, NO_BODY, health) \
    ROW(GET, "/metrics", ROLE_READ, NO_BODY, metrics) \
    ROW(GET, "/api/v1/openapi.json", ROLE_NONE, NO_BODY, openapi) \
    ROW(GET, "/", ROLE_NONE, NO_BODY, console_page) \
    ROW(GET, "/console/{file}", ROLE_NONE, NO_BODY, console_file) \
    ROW(GET, "/api/v1/session", ROLE_NONE, NO_BODY, get_session) \
    ROW(POST, "/api/v1/session", ROLE_NONE, SMALL_BODY, sign_in) \
    ROW(DELETE, "/api/v1/session", ROLE_NONE, NO_BODY, sign_out) \
    ROW(POST, "/api/v1/dbc", ROLE_ADMIN, LARGE_BODY, read_dbc) \
    ROW(GET, "/api/v1/groups", ROLE_READ | FOR_GROUPS, NO_BODY, list_groups) \
    ROW(GET, "/api/v1/expression", ROLE_READ | FOR_GROUPS, NO_BODY, check_expression) \
    ROW(GET, "/api/v1/status", ROLE_READ, NO_BODY, status) \
    ROW(GET, "/api/v1/monitor", ROLE_READ, NO_BODY, monitor) \
    ROW(GET, "/api/v1/changes", ROLE_ADMIN, NO_BODY, list_changes) \
    ROW(GET, "/api/v1/tokens", ROLE_ADMIN, NO_BODY, list_tokens) \
    ROW(POST, "/api/v1/tokens", ROLE_ADMIN, SMALL_BODY, create_token) \
    ROW(DELETE, "/api/v1/tokens/{name}", ROLE_ADMIN, NO_BODY, revoke_token) \
    ROW(GET, "/api/v1/vehicles", ROLE_READ | FOR_GROUPS, NO_BODY, list_vehicles) \
    ROW(POST, "/api/v1/vehicles", ROLE_ADMIN, LARGE_BODY, enrol) \
    ROW(GET, "/api/v1/vehicles/{name}", ROLE_READ, NO_BODY, get_vehicle) \
    ROW(PATCH, "/api/v1/vehicles/{name}", ROLE_WRITE, SMALL_BODY, edit_vehicle) \
    ROW(POST, "/api/v1/vehicles/{name}/key", ROLE_ADMIN, NO_BODY, replace_key) \
    ROW(DELETE, "/api/v1/vehicles/{name}/key", ROLE_ADMIN, NO_BODY, revoke_key) \
    ROW(POST, "/api/v1/vehicles/{name}/imports", ROLE_WRITE, MEDIUM_BODY, import) \
    ROW(POST, "/api/v1/vehicles/{name}/data", ROLE_SEND, MEDIUM_BODY, post_data) \
    ROW(POST, "/api/v1/data", ROLE_SEND | FOR_GROUPS, MEDIUM_BODY, post_fleet_data) \
    ROW(GET, "/api/v1/osmand", ROLE_SEND | FOR_GROUPS, NO_BODY, osmand_get) \
    ROW(POST, "/api/v1/osmand", ROLE_SEND | FOR_GROUPS, MEDIUM_BODY, osmand) \
    ROW(GET, "/api/v1/drivers", ROLE_READ | FOR_GROUPS, NO_BODY, list_drivers) \
    ROW(POST, "/api/v1/drivers", ROLE_WRITE | FOR_GROUPS, SMALL_BODY, put_driver) \
    ROW(GET, "/api/v1/drivers/{driver}/data", ROLE_WRITE, NO_BODY, export_driver) \
    ROW(DELETE, "/api/v1/drivers/{driver}/data", ROLE_ADMIN, NO_BODY, erase_driver) \
    ROW(GET, "/api/v1/assignments", ROLE_READ | FOR_GROUPS, NO_BODY, list_assignments) \
    ROW(POST, "/api/v1/assignments", ROLE_WRITE | FOR_GROUPS, LARGE_BODY, assign) \
    ROW(GET, "/api/v1/settings", ROLE_READ | FOR_GROUPS, NO_BODY, list_settings) \
    ROW(POST, "/api/v1/settings", ROLE_WRITE | FOR_GROUPS, SMALL_BODY, put_settings) \
    ROW(GET, "/api/v1/alerts", ROLE_DRIVER | FOR_GROUPS, NO_BODY, alerts) \
    ROW(GET, "/api/v1/stream", ROLE_READ | FOR_GROUPS, NO_BODY, stream) \
    ROW(GET, "/api/v1/vehicles/{name}/latest", ROLE_READ, NO_BODY, latest) \
    ROW(GET, "/api/v1/vehicles/{name}/samples", ROLE_READ, NO_BODY, samples) \
    ROW(GET, "/api/v1/vehicles/{name}/frames", ROLE_READ, NO_BODY, frames) \
    ROW(GET, "/api/v1/vehicles/{name}/captures", ROLE_READ, NO_BODY, captures) \
    ROW(GET, "/api/v1/vehicles/{name}/events", ROLE_READ, NO_BODY, events) \
    ROW(GET, "/api/v1/vehicles/{name}/results/{type}", ROLE_READ, NO_BODY, results) \
    ROW(POST, "/api/v1/vehicles/{name}/recompute", ROLE_WRITE, NO_BODY, recompute) \
    ROW(GET, "/api/v1/reports", ROLE_READ | FOR_GROUPS, NO_BODY, report) \
    ROW(POST, "/api/v1/vehicles/{name}/events/{event}/verdict", ROLE_WRITE, SMALL_BODY, verdict) \
    ROW(GET, "/api/v1/events", ROLE_READ | FOR_GROUPS, NO_BODY, fleet_events) \
    ROW(GET, "/api/v1/scores", ROLE_READ | FOR_GROUPS, NO_BODY, scores) \
    ROW(GET, "/api/v1/learning", ROLE_READ | FOR_GROUPS, NO_BODY, learning) \
    ROW(GET, "/api/v1/tracking", ROLE_READ | FOR_GROUPS, NO_BODY, fleet_tracking) \
    ROW(GET, "/api/v1/vehicles/{name}/tracking", ROLE_READ, NO_BODY, tracking) \
    ROW(GET, "/api/v1/map", ROLE_READ | FOR_GROUPS, NO_BODY, map) \
    ROW(GET, "/api/v1/distribution", ROLE_READ | FOR_GROUPS, NO_BODY, distribution) \
    ROW(GET, "/api/v1/nearest", ROLE_READ | FOR_GROUPS, NO_BODY, nearest) \
    ROW(GET, "/api/v1/quality", ROLE_READ | FOR_GROUPS, NO_BODY, quality) \
    ROW(GET, "/api/v1/quality/alerts", ROLE_READ, NO_BODY, quality_alerts) \
    ROW(GET, "/api/v1/quality/report", ROLE_READ, NO_BODY, quality_report) \
    ROW(DELETE, "/api/v1/vehicles/{name}/data", ROLE_ADMIN, NO_BODY, erase) \
    ROW(POST, "/api/v1/vehicles/{name}/capture", ROLE_ADMIN, SMALL_BODY, order_capture) \
    ROW(POST, "/api/v1/rotations", ROLE_ADMIN, SMALL_BODY, rotate_keys) \
    ROW(GET, "/api/v1/sinks", ROLE_READ, NO_BODY, list_sinks) \
    ROW(POST, "/api/v1/sinks", ROLE_ADMIN, MEDIUM_BODY, add_sink) \
    ROW(GET, "/api/v1/sinks/{sink}", ROLE_READ, NO_BODY, get_sink) \
    ROW(PATCH, "/api/v1/sinks/{sink}", ROLE_ADMIN, MEDIUM_BODY, change_sink) \
    ROW(DELETE, "/api/v1/sinks/{sink}", ROLE_ADMIN, NO_BODY, remove_sink) \
    ROW(GET, "/api/v1/notifications", ROLE_READ, NO_BODY, list_notifications) \
    ROW(POST, "/api/v1/notifications", ROLE_ADMIN, MEDIUM_BODY, add_notification) \
    ROW(GET, "/api/v1/notifications/{rule}", ROLE_READ, NO_BODY, get_notification) \
    ROW(PATCH, "/api/v1/notifications/{rule}", ROLE_ADMIN, MEDIUM_BODY, change_notification) \
    ROW(DELETE, "/api/v1/notifications/{rule}", ROLE_ADMIN, NO_BODY, remove_notification) \
    ROW(POST, "/api/v1/notifications/{rule}/test", ROLE_ADMIN, SMALL_BODY, test_notification) \
    ROW(GET, "/api/v1/item.proto", ROLE_READ, NO_BODY, item_schema) \
    ROW(GET, "/api/v1/configs", ROLE_READ, NO_BODY, list_configs) \
    ROW(POST, "/api/v1/configs", ROLE_ADMIN, LARGE_BODY, push_config) \
    ROW(DELETE, "/api/v1/configs", ROLE_ADMIN, NO_BODY, clear_configs) \
    ROW(GET, "/api/v1/configs/{version}", ROLE_READ, NO_BODY, get_config) \
    ROW(PATCH, "/api/v1/configs/{version}", ROLE_ADMIN, SMALL_BODY, stage_config) \
    ROW(GET, "/api/v1/queries", ROLE_READ | FOR_GROUPS, NO_BODY, list_queries) \
    ROW(POST, "/api/v1/queries", ROLE_WRITE, MEDIUM_BODY, add_query) \
    ROW(GET, "/api/v1/queries/{query}", ROLE_READ | FOR_GROUPS, NO_BODY, get_query) \
    ROW(PATCH, "/api/v1/queries/{query}", ROLE_WRITE, MEDIUM_BODY, change_query) \
    ROW(DELETE, "/api/v1/queries/{query}", ROLE_WRITE, NO_BODY, remove_query) \
    ROW(GET, "/api/v1/queries/{query}/places", ROLE_READ | FOR_GROUPS, NO_BODY, query_places) \
    ROW(GET, "/api/v1/vehicles/{name}/matches", ROLE_READ, NO_BODY, try_query) \
    ROW(GET, "/api/v1/fences", ROLE_READ | FOR_GROUPS, NO_BODY, list_fences) \
    ROW(POST, "/api/v1/fences", ROLE_WRITE, LARGE_BODY, put_fences) \
    ROW(DELETE, "/api/v1/fences", ROLE_WRITE, NO_BODY, remove_fence) \
    ROW(GET, "/api/v1/demand", ROLE_READ, NO_BODY, demand) \
    ROW(GET, "/api/v1/demand/series", ROLE_READ, NO_BODY, demand_series) \
    ROW(GET, "/api/v1/demand/advice", ROLE_READ, NO_BODY, advice) \
    ROW(GET, "/api/v1/demand/price", ROLE_READ, NO_BODY, price) \
    ROW(POST, "/api/v1/demand/orders", ROLE_WRITE, LARGE_BODY, add_orders) \
    ROW(DELETE, "/api/v1/demand/orders", ROLE_WRITE, NO_BODY, remove_orders) \
    /* end */
/* clang-format on */

#define DECLARE_ROUTE(method, path, role, max_body, name) void route_##name(request *call);
ROUTES(DECLARE_ROUTE)
