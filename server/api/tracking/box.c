#include "server/api/tracking/box.h"

#include "common/base/memory.h"
#include "common/config/quantity.h"

#include <stdlib.h>
#include <string.h>

bool request_box(request *call, map_box *box)
{
    const char *text = request_query(call, "bbox");
    *box = WHOLE_WORLD;
    if (!text)
        return true;
    double *const edges[] = {&box->west, &box->south, &box->east, &box->north};
    char *copy = text_copy(text), *rest = copy;
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < COUNT_OF(edges); i++) {
        char *word = strsep(&rest, ",");
        is_valid = word && parse_number(word + strspn(word, " "), edges[i], &(error){0});
    }
    is_valid =
        is_valid && !rest && box->south <= box->north && box->south >= -90 && box->north <= 90;
    free(copy);
    return is_valid || reply_error(call, HTTP_BAD_REQUEST,
                                   "bbox: expected west,south,east,north in degrees, such as "
                                   "-122.5,37.7,-122.3,37.8, got \"%.100s\"",
                                   text);
}
