/* What nodes tell each other has changed, in one order. Only the latest are kept. */
#pragma once

#include "common/base/memory.h"
#include "server/store/cluster/database.h"

typedef struct {
    int64_t position; /* from 1, without holes */
    int64_t node;
    int topic;
    int64_t value;
} news_item;

typedef ARRAY(news_item) news_list;

/* Ignores its position, and gives that. */
int64_t news_append(sql *db, const news_item *item);
/* Appends those after that position, in order. */
void news_read(sql *db, int64_t after, news_list *items);
