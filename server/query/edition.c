#include "server/query/edition.h"

#include "server/store/registry/fences.h"

#include <strings.h>

static registry_result load_fences(registry *source, const operand_names *names, Wire__Query *whole,
                                   error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        Saved__Fence *saved = NULL;
        registry_result result = registry_get_fence(source, names->items[i].name, &saved, err);
        if (saved) {
            whole->fences[whole->n_fences++] = saved->outline;
            saved->outline = NULL;
            saved__fence__free_unpacked(saved, NULL);
        }
        if (result == REGISTRY_FAILED)
            return result;
    }
    return REGISTRY_OK;
}

registry_result query_compile(registry *fences, const Wire__Query *definition, query **made,
                              error *err)
{
    *made = NULL;
    expression parsed;
    if (!expression_parse(definition->expression, &parsed, err))
        return REGISTRY_INVALID;
    Wire__Fence *shapes[EXPRESSION_MAX_FENCES];
    Wire__Query whole = *definition;
    whole.fences = shapes;
    whole.n_fences = 0;
    registry_result result = load_fences(fences, &parsed.fences, &whole, err);
    if (result == REGISTRY_OK && !(*made = query_new(&whole, err)))
        result = REGISTRY_INVALID;
    for (size_t i = 0; i < whole.n_fences; i++)
        wire__fence__free_unpacked(shapes[i], NULL);
    expression_free(&parsed);
    return result;
}

query_edition *edition_load(registry *source, error *err)
{
    query_edition *self = memory_new(1, sizeof *self);
    self->shares = 1;
    saved_query_list all = {0};
    bool ok = registry_list_queries(source, &all, err) == REGISTRY_OK;
    for (size_t i = 0; i < all.count; i++) {
        listed_query listed = {all.items[i]};
        const Wire__Query *definition = listed.saved->definition;
        ok = ok && (query_compile(source, definition, &listed.query, err) == REGISTRY_OK ||
                    error_prefix(err, "the query \"%s\"", definition->name));
        self->names_groups |= listed.saved->n_groups > 0;
        array_push(&self->queries, listed);
    }
    free(all.items);
    if (ok)
        return self;
    edition_return(self);
    return NULL;
}

query_edition *edition_share(query_edition *self)
{
    self->shares++;
    return self;
}

void edition_return(query_edition *self)
{
    if (!self || --self->shares > 0)
        return;
    for (size_t i = 0; i < self->queries.count; i++) {
        saved__query__free_unpacked(self->queries.items[i].saved, NULL);
        query_free(self->queries.items[i].query);
    }
    free(self->queries.items);
    free(self);
}

const listed_query *edition_find(const query_edition *self, const char *name)
{
    for (size_t i = 0; i < self->queries.count; i++)
        if (strcasecmp(self->queries.items[i].saved->definition->name, name) == 0)
            return &self->queries.items[i];
    return NULL;
}

int compare_vehicle_ids(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

bool query_is_for(const Saved__Query *saved, const vehicle_info *vehicle)
{
    for (size_t i = 0; i < saved->n_groups; i++)
        for (size_t group = 0; group < vehicle->group_count; group++)
            if (strcasecmp(saved->groups[i], vehicle->groups[group]) == 0)
                return true;
    if (saved->n_vehicles == 0)
        return saved->n_groups == 0;
    return bsearch(&vehicle->id, saved->vehicles, saved->n_vehicles, sizeof vehicle->id,
                   compare_vehicle_ids) != NULL;
}
