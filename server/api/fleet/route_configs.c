/* Lists, shows, promotes and reverts config versions. */
#include "common/record/item.h"
#include "proto/exchange.pb-c.h"
#include "server/api/fleet/rollout.h"
#include "server/api/fleet/target.h"
#include "server/api/routes.h"
#include "server/news.h"
#include "server/text/json_values.h"

void route_list_configs(request *call)
{
    registry *fleet = request_services(call)->registry;
    config_list configs = {0};
    error err;
    if (reply_unless_ok(call, registry_list_configs(fleet, &configs, &err), &err)) {
        rollout *counts =
            rollouts_count(fleet, configs.count ? configs.items[configs.count - 1].version : 0);
        json_t *list = json_array();
        for (size_t i = 0; i < configs.count; i++)
            json_array_append_new(
                list, rollout_json(fleet, &configs.items[i], &counts[configs.items[i].version]));
        reply_json(call, HTTP_OK, json_pack("{so}", "configs", list));
        free(counts);
    }
    free(configs.items);
}

static bool request_version(request *call, config_version *config)
{
    int64_t version = 0;
    error err;
    if (!parse_integer(request_path(call, "version"), 1, UINT32_MAX, &version, &err)) {
        reply_error(call, HTTP_BAD_REQUEST, "version: %s", err.text);
        return false;
    }
    return reply_unless_ok(
        call,
        registry_get_config(request_services(call)->registry, (uint32_t)version, config, &err),
        &err);
}

static Wire__Config *read_content(registry *fleet, const config_version *config, error *err)
{
    buffer item = {0}, encoded = {0};
    Wire__Config *content = NULL;
    if (registry_read_item(fleet, config->version, &config->hash, 0, ITEM_MAX_SIZE, &item,
                           &(uint32_t){0}, err) == REGISTRY_OK &&
        item_unpack(buffer_bytes(&item), &encoded, err)) {
        content = wire__config__unpack(NULL, encoded.size, encoded.data);
        error_format(err, "config version %u is damaged", config->version);
    }
    buffer_free(&item);
    buffer_free(&encoded);
    return content;
}

void route_get_config(request *call)
{
    registry *fleet = request_services(call)->registry;
    config_version config;
    if (!request_version(call, &config))
        return;
    error err;
    Wire__Config *content = read_content(fleet, &config, &err);
    if (!content) {
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
        return;
    }
    rollout progress = rollout_count(fleet, config.version);
    json_t *answer = rollout_json(fleet, &config, &progress), *files = json_array();
    for (size_t i = 0; i < content->n_files; i++)
        json_array_append_new(files, json_text(content->files[i]->name));
    json_object_set_new(answer, "ini", json_text(content->ini));
    json_object_set_new(answer, "files", files);
    reply_json(call, HTTP_OK, answer);
    wire__config__free_unpacked(content, NULL);
}

static bool check_promotion(request *call, const config_version *config)
{
    int failed = rollout_failures(rollout_count(request_services(call)->registry, config->version));
    return !failed ||
           reply_error(
               call, HTTP_CONFLICT,
               "version %u failed on %d of its vehicles; \"caravan config status\" says why, "
               "and --force promotes it all the same",
               config->version, failed);
}

void route_stage_config(request *call)
{
    const services *parts = request_services(call);
    config_version config;
    const char *stage = NULL;
    int force = false, promote = false;
    if (!request_version(call, &config) ||
        !request_unpack(call, "{ss s?b !}", "stage", &stage, "force", &force))
        return;
    error err;
    if (!parse_choice(stage, (const char *[]){"reverted", "active", NULL}, &promote, &err)) {
        reply_error(call, HTTP_BAD_REQUEST, "stage: %s", err.text);
        return;
    }
    if (promote && config.stage == CONFIG_TRIAL && !force && !check_promotion(call, &config))
        return;
    config.stage = promote ? CONFIG_ACTIVE : CONFIG_REVERTED;
    if (!reply_unless_ok(
            call, registry_stage_config(parts->registry, config.version, config.stage, &err), &err))
        return;
    news_announce_orders(parts, EVERY_VEHICLE);
    rollout progress = rollout_count(parts->registry, config.version);
    reply_json(call, HTTP_OK, rollout_json(parts->registry, &config, &progress));
}

void route_clear_configs(request *call)
{
    const services *parts = request_services(call);
    bool all = false;
    if (!request_query_switch(call, "all", &all))
        return;
    target_fields fields = {request_query(call, "vehicle"), request_query(call, "group"), all};
    config_target target;
    error err;
    if (!request_target(call, &fields, &target) ||
        !reply_unless_ok(call, registry_clear_configs(parts->registry, &target, &err), &err))
        return;
    news_announce_orders(parts, EVERY_VEHICLE);
    reply_json(call, HTTP_OK, json_object());
}
