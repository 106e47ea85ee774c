#include "server/api/people/changes.h"

#include "server/api/posts/post.h"
#include "server/news.h"

bool people_refresh(request *call)
{
    error err;
    return news_announce(request_services(call), NEWS_SETTINGS, 0, &err) ||
           reply_error(call, HTTP_INTERNAL_ERROR,
                       "the change is stored, but not yet in force; repeat it: %s", err.text);
}

bool people_read_time(const json_t *value, int64_t *time_us, error *err)
{
    if (!value || json_is_null(value))
        return true;
    if (json_is_number(value))
        return post_time_of_number(json_number_value(value), time_us, err);
    return post_time_of_text(json_is_string(value) ? json_string_value(value) : "", time_us, err);
}

json_t *people_time_json(int64_t time_us)
{
    if (time_us == INT64_MIN || time_us == INT64_MAX)
        return json_null();
    return time_us % SECOND_US ? json_real((double)time_us / SECOND_US)
                               : json_integer(time_us / SECOND_US);
}
