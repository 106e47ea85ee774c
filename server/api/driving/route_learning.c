/* What has been learned from the stream, and how well. */
#include "server/api/routes.h"

#include "server/api/driving/fleet_event.h"
#include "server/api/figures.h"
#include "server/learning/learners.h"
#include "server/stream/access.h"
#include "server/text/json_values.h"

static json_t *styles_json(const kmeans *styles)
{
    json_t *groups = json_array();
    double weight = 0;
    for (size_t i = 0; i < KMEANS_GROUPS; i++)
        weight += styles->weights[i];
    for (size_t i = 0; i < KMEANS_GROUPS && styles->count >= KMEANS_LEAST; i++) {
        json_t *group = json_pack("{ss so}", "name", STYLE_NAMES[i], "share",
                                  json_figure(styles->weights[i] / weight, 2));
        for (size_t at = 0; at < KMEANS_DIMENSIONS; at++)
            json_object_set_new(group, STYLE_MEASURES[at],
                                json_figure(styles->centres[i].at[at], 2));
        json_array_append_new(groups, group);
    }
    return json_pack("{so so so}", "samples", json_count(styles->count), "silhouette",
                     json_figure(kmeans_silhouette(styles), 3), "groups", groups);
}

static json_t *alerts_json(relevance_skill skill)
{
    return json_pack("{so so so so so}", "verdicts", json_count(skill.verdicts), "confirmed",
                     json_count(skill.confirmed), "accuracy", json_figure(skill.accuracy, 3),
                     "kappa", json_figure(skill.kappa, 3), "kappa_temporal",
                     json_figure(skill.kappa_temporal, 3));
}

void route_learning(request *call)
{
    const services *parts = request_services(call);
    error err;
    history *store = stream_fleet_history(parts->stream, &err);
    if (!store) {
        reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
        return;
    }
    kmeans styles;
    learners_copy_styles(parts->learners, &styles);
    relevance *model = memory_new(1, sizeof *model);
    const learner_row row = relevance_row(model);
    history_get_learner(store, &row);
    if (history_check(store, &err))
        reply_figures(call, json_pack("{so so}", "styles", styles_json(&styles), "alerts",
                                      alerts_json(relevance_measure(model))));
    else
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    free(model);
    history_close(store);
}
