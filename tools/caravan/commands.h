/* The subcommands. Each takes its own name as argv[0], and gives the exit code. */
#pragma once

/* clang-format off */
#define COMMANDS(ROW) \
    ROW(enroll, "add a vehicle or a fleet, and print the agent's config") \
    ROW(vehicles, "list, rename and edit vehicles") \
    ROW(status, "show the state of the server and of each vehicle") \
    ROW(tracking, "show where vehicles are and what they do, now or at a past time") \
    ROW(distribution, "count the vehicles in each cell of the map") \
    ROW(nearest, "list the free vehicles nearest to a point") \
    ROW(revoke, "shut a vehicle's gateway out") \
    ROW(token, "create, list and revoke API tokens") \
    ROW(driver, "manage drivers, and who has which vehicle when") \
    ROW(setting, "set tank sizes, prices and thresholds") \
    ROW(changes, "list who changed what") \
    ROW(pack, "compress a CAN log without loss") \
    ROW(unpack, "restore what pack wrote") \
    ROW(tail, "follow the live stream") \
    ROW(sink, "pass the stream on to Kafka, MQTT, NATS, databases, webhooks and files") \
    ROW(notify, "send events, overdue vehicles and reports by e-mail or chat") \
    ROW(export, "write a vehicle's samples, track or raw captures") \
    ROW(events, "list a vehicle's events") \
    ROW(trips, "list a vehicle's trips or stops") \
    ROW(profit, "list what a vehicle's rides or shifts earned") \
    ROW(report, "sum distance, fuel, hours and events by day, week or month") \
    ROW(recompute, "run the applications again over a vehicle's history") \
    ROW(review, "list the fleet's events, and confirm or dismiss them") \
    ROW(fuel, "list refuels, thefts and leaks") \
    ROW(driving, "list harsh manoeuvres, speeding and long idling") \
    ROW(scores, "score drivers for safety and economy") \
    ROW(learning, "show the learned driving styles, and how well alerts are judged") \
    ROW(quality, "count missing, invalid and late samples; alerts; the daily report") \
    ROW(query, "add, try and explain continuous queries") \
    ROW(fence, "manage geofences, and the zones of demand") \
    ROW(forecast, "predict orders by zone, and advise free vehicles") \
    ROW(price, "show each zone's price multiplier, and why") \
    ROW(erase, "delete all of a vehicle's data") \
    ROW(backup, "copy a server's data, while it runs") \
    ROW(restore, "make a server's data folder from a backup") \
    ROW(decode, "turn CAN and NMEA logs into CSV") \
    ROW(import, "load CSV files and CAN logs into a vehicle's history") \
    ROW(config, "change what vehicles run, over the air") \
    ROW(rotate, "give vehicles new keys, over the air") \
    ROW(capture, "have a vehicle record its raw frames for a while") \
    ROW(sim, "drive simulated vehicles, into a server or a log") \
    /* end */
/* clang-format on */

#define DECLARE_COMMAND(name, summary) int command_##name(int argc, char **argv);
COMMANDS(DECLARE_COMMAND)
