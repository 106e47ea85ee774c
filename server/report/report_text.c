/* A report as JSON, as CSV, and as a page to print. */
#include "server/report/report.h"

#include "common/base/csv_cell.h"
#include "server/text/json_values.h"
#include "server/text/spelling.h"

#include <glib.h>
#include <math.h>
#include <string.h>

typedef struct {
    const app_total *items[MAX_TOTALS];
    size_t totals[MAX_TOTALS], count;
} column_list;

/* Events are the first total, and the last column. */
static column_list list_columns(const report *self, bool only_used)
{
    column_list columns = {0};
    for (size_t i = 1, count = app_total_count(); i <= count; i++) {
        size_t total = i % count;
        if (app_total_at(total)->decimals < 0 || (only_used && self->sums.amounts[total] == 0))
            continue;
        columns.items[columns.count] = app_total_at(total);
        columns.totals[columns.count++] = total;
    }
    return columns;
}

static void put_amount(buffer *out, const total_sums *sums, size_t total, int decimals)
{
    double scale = pow(10, decimals);
    double amount = round((double)sums->amounts[total] / TOTAL_UNITS * scale) / scale;
    buffer_printf(out, "%.*f", decimals, amount == 0 ? 0 : amount);
}

static const char *name_period(const report *self, const report_row *row,
                               char name[PERIOD_NAME_SIZE])
{
    period_name(self->query.zone, self->query.period, row->start_us, name);
    return name;
}

static void put_json_sums(buffer *out, const column_list *columns, const total_sums *sums)
{
    for (size_t i = 0; i < columns->count; i++) {
        buffer_printf(out, "%s\"%s\":", i ? "," : "", columns->items[i]->name);
        put_amount(out, sums, columns->totals[i], columns->items[i]->decimals);
    }
}

static void put_json_span(buffer *out, int64_t start_us, int64_t end_us)
{
    put_text(out, "\"start\":");
    put_time(out, start_us, false);
    put_text(out, ",\"end\":");
    put_time(out, end_us, false);
}

static void spell_json(const report *self, buffer *out)
{
    const report_query *query = &self->query;
    column_list columns = list_columns(self, false);
    buffer_printf(out, "{\"period\":\"%s\",\"by\":\"%s\",\"zone\":\"%s\",",
                  PERIOD_NAMES[query->period], SUBJECT_NAMES[query->by],
                  time_zone_name(query->zone));
    put_json_span(out, query->from_us, query->to_us);
    put_text(out, ",\"total\":{");
    put_json_sums(out, &columns, &self->sums);
    put_text(out, "},\"rows\":[");
    for (size_t i = 0; i < self->rows.count; i++) {
        const report_row *row = self->rows.items[i];
        char period[PERIOD_NAME_SIZE];
        buffer_printf(out, "%s\n{\"period\":\"%s\",", i ? "," : "", name_period(self, row, period));
        put_json_span(out, row->start_us, row->end_us);
        if (query->by != BY_FLEET) {
            buffer_printf(out, ",\"%s\":", SUBJECT_NAMES[query->by]);
            put_json(out, *row->name ? json_text(row->name) : json_null());
        }
        put_text(out, ",");
        put_json_sums(out, &columns, &row->sums);
        put_text(out, "}");
    }
    put_text(out, "\n]}\n");
}

static void spell_csv(const report *self, buffer *out)
{
    bool is_named = self->query.by != BY_FLEET;
    column_list columns = list_columns(self, false);
    buffer_printf(out, "period%s%s", is_named ? "," : "",
                  is_named ? SUBJECT_NAMES[self->query.by] : "");
    for (size_t i = 0; i < columns.count; i++)
        buffer_printf(out, ",%s", columns.items[i]->name);
    put_text(out, ",start,end\n");
    for (size_t i = 0; i < self->rows.count; i++) {
        const report_row *row = self->rows.items[i];
        char period[PERIOD_NAME_SIZE];
        buffer_printf(out, "%s%s", name_period(self, row, period), is_named ? "," : "");
        if (is_named)
            csv_append_cell(out, row->name);
        for (size_t column = 0; column < columns.count; column++) {
            put_text(out, ",");
            put_amount(out, &row->sums, columns.totals[column], columns.items[column]->decimals);
        }
        put_text(out, ",");
        put_time(out, row->start_us, false);
        put_text(out, ",");
        put_time(out, row->end_us, false);
        put_text(out, "\n");
    }
}

static void put_escaped(buffer *out, const char *text)
{
    char *valid = g_utf8_make_valid(text, -1), *escaped = g_markup_escape_text(valid, -1);
    put_text(out, escaped);
    g_free(escaped);
    g_free(valid);
}

static void put_html_row(buffer *out, const report *self, const column_list *columns,
                         const char *period, const char *name, const total_sums *sums)
{
    buffer_printf(out, "<tr><td class=name>%s", period);
    if (self->query.by != BY_FLEET) {
        put_text(out, "<td class=name>");
        put_escaped(out, name);
    }
    for (size_t i = 0; i < columns->count; i++) {
        int decimals = columns->items[i]->decimals;
        put_text(out, "<td>");
        put_amount(out, sums, columns->totals[i], decimals > 2 ? 1 : decimals);
    }
    put_text(out, "\n");
}

static void put_html_heading(buffer *out, const report_query *query)
{
    char first[PERIOD_NAME_SIZE], last[PERIOD_NAME_SIZE];
    period_name(query->zone, PERIOD_DAY, query->from_us, first);
    period_name(query->zone, PERIOD_DAY, query->to_us - 1, last);
    buffer_printf(out,
                  "<!doctype html>\n<html lang=en><meta charset=utf-8>"
                  "<meta name=viewport content=\"width=device-width\">"
                  "<title>Fleet report, %s to %s</title>\n<style>"
                  "@page{size:landscape;margin:12mm}"
                  "body{font:9pt/1.4 system-ui,sans-serif;color:#111;background:#fff;margin:1em}"
                  "h1{font-size:16pt;margin:0}table{border-collapse:collapse;width:100%%}"
                  "th,td{padding:2pt 5pt;text-align:right;border-bottom:.5pt solid #ccc;"
                  "font-variant-numeric:tabular-nums}"
                  "th{vertical-align:bottom;border-color:#111}tr{break-inside:avoid}"
                  ".name{text-align:left;white-space:nowrap}.total{font-weight:bold}"
                  "</style>\n<h1>Fleet report</h1>\n<p>%s to %s, in the time zone %s.",
                  first, last, first, last, time_zone_name(query->zone));
    if (query->driver) {
        put_text(out, " Driver: ");
        put_escaped(out, query->driver);
    }
    put_text(out, "</p>\n");
}

/* Paper has no room for columns that are all zero. */
static void spell_html(const report *self, buffer *out)
{
    column_list columns = list_columns(self, true);
    put_html_heading(out, &self->query);
    if (self->rows.count == 0) {
        put_text(out, "<p>No vehicle was in use.</p>\n");
        return;
    }
    put_text(out, "<table><thead><tr><th class=name>period");
    if (self->query.by != BY_FLEET)
        buffer_printf(out, "<th class=name>%s", SUBJECT_NAMES[self->query.by]);
    for (size_t i = 0; i < columns.count; i++) {
        char *title = g_strdelimit(text_copy(columns.items[i]->name), "_", ' ');
        buffer_printf(out, "<th>%s", title);
        free(title);
    }
    put_text(out, "\n<tbody>\n");
    for (size_t i = 0; i < self->rows.count; i++) {
        const report_row *row = self->rows.items[i];
        char period[PERIOD_NAME_SIZE];
        put_html_row(out, self, &columns, name_period(self, row, period),
                     *row->name ? row->name : "(none)", &row->sums);
    }
    put_text(out, "<tbody class=total>\n");
    put_html_row(out, self, &columns, "Total", "", &self->sums);
    put_text(out, "</table>\n");
}

void report_spell(const report *self, report_format format, buffer *out)
{
    (format == REPORT_JSON ? spell_json : format == REPORT_CSV ? spell_csv : spell_html)(self, out);
}
