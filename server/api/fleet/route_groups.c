/* Lists the groups that have vehicles. */
#include "server/api/routes.h"
#include "server/store/registry/groups.h"
#include "server/text/json_values.h"

#include <strings.h>

static bool may_see_group(const token_info *token, const char *name)
{
    for (size_t i = 0; i < token->group_count; i++)
        if (strcasecmp(token->groups[i], name) == 0)
            return true;
    return !token_is_limited(token);
}

void route_list_groups(request *call)
{
    group_list groups = {0};
    error err;
    if (reply_unless_ok(call, registry_list_groups(request_services(call)->registry, &groups, &err),
                        &err)) {
        json_t *list = json_array();
        for (const group_info *group = groups.items; group < groups.items + groups.count; group++)
            if (may_see_group(request_token(call), group->name))
                json_array_append_new(list, json_pack("{so so}", "name", json_text(group->name),
                                                      "vehicles", json_count(group->vehicles)));
        reply_json(call, HTTP_OK, json_pack("{so}", "groups", list));
    }
    free(groups.items);
}
