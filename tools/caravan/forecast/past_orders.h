/* Sends a table of orders, each with a time and a place or zone, for the server to learn from. */
#pragma once

#include "tools/caravan/client.h"
#include "tools/caravan/import/table.h"

bool past_orders_send(const table *file, client *server, error *err);
