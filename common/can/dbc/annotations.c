/* Comments, attributes and labels. Of the attributes, only long names and J1939's marks count. */
#include "common/can/dbc/draft.h"

#include "common/signal/scan.h"

/* What a comment or an attribute is about. Both are NULL for the file, a node, or a stale name. */
typedef struct {
    draft_message *message;
    draft_signal *signal;
    bool is_file;
} subject;

static bool take_subject(dbc_draft *self, const char **at, subject *about)
{
    const char *start = *at;
    dbc_name kind, name;
    uint64_t id = 0;
    *about = (subject){0};
    if (!dbc_take_name(at, kind) || is_digit(kind[0])) {
        *at = start;
        about->is_file = true;
        return true;
    }
    if (strcmp(kind, "BU_") == 0 || strcmp(kind, "EV_") == 0)
        return dbc_take_name(at, name);
    bool is_signal = strcmp(kind, "SG_") == 0;
    if ((!is_signal && strcmp(kind, "BO_") != 0) || !dbc_take_unsigned(at, &id) ||
        (is_signal && !dbc_take_name(at, name)))
        return false;
    if (is_signal)
        about->signal = draft_find_signal(draft_find_message(self, id), name);
    else
        about->message = draft_find_message(self, id);
    return true;
}

static bool text_is(bytes text, const char *wanted)
{
    return text.size == strlen(wanted) && !strncasecmp((const char *)text.data, wanted, text.size);
}

bool draft_read_comment(dbc_draft *self, const char *at, error *err)
{
    subject about;
    bytes text;
    if (take_subject(self, &at, &about) && dbc_take_text(&at, &text) && dbc_at_end(at))
        return true;
    return error_set(err, "expected a comment such as CM_ SG_ 100 Name \"text\";");
}

bool draft_read_attribute_definition(dbc_draft *self, const char *at, error *err)
{
    dbc_name type;
    bytes name, choice;
    dbc_take_name(&at, type); /* the kind of subject, if any */
    if (!dbc_take_text(&at, &name) || !dbc_take_name(&at, type))
        return error_set(err, "expected an attribute such as BA_DEF_ BO_ \"Name\" INT 0 100;");
    if (!text_is(name, "VFrameFormat") || strcmp(type, "ENUM") != 0)
        return true;
    self->j1939_format = DBC_NO_FORMAT;
    for (int index = 0; dbc_take_text(&at, &choice); index++) {
        if (text_is(choice, "J1939PG"))
            self->j1939_format = index;
        dbc_take_char(&at, ',');
    }
    return true;
}

/* A text or a number, to the statement's end. The other of the two is left as it was. */
static bool take_value(const char *at, bytes *text, double *number)
{
    return (dbc_take_text(&at, text) || dbc_take_number(&at, number)) && dbc_at_end(at);
}

static void set_file_attribute(dbc_draft *self, bytes name, bytes value)
{
    if ((text_is(name, "ProtocolType") &&
         (text_is(value, "J1939") || text_is(value, "ISO11783") || text_is(value, "NMEA2000"))) ||
        (text_is(name, "VFrameFormat") && text_is(value, "J1939PG")))
        self->is_j1939 = true;
}

bool draft_read_attribute_default(dbc_draft *self, const char *at, error *err)
{
    bytes name, text = {0};
    double number = 0;
    if (!dbc_take_text(&at, &name) || !take_value(at, &text, &number))
        return error_set(err, "expected a default such as BA_DEF_DEF_ \"Name\" 0;");
    set_file_attribute(self, name, text);
    return true;
}

static bool read_long_name(dbc_draft *self, bytes text, const subject *about, error *err)
{
    const char *copy = draft_text(self, text, &self->scratch), *at = copy;
    dbc_name name;
    if (!dbc_take_name(&at, name) || !dbc_at_end(at))
        return error_set(err, "expected a long name of up to %d letters, digits and underscores",
                         DBC_MAX_NAME_LENGTH);
    if (about->message)
        about->message->name = signal_set_text(&self->scratch, name);
    else if (about->signal)
        about->signal->long_name = signal_set_text(&self->scratch, name);
    return true;
}

bool draft_read_attribute(dbc_draft *self, const char *at, error *err)
{
    bytes name, text = {0};
    double number = DBC_NO_FORMAT;
    subject about;
    if (!dbc_take_text(&at, &name) || !take_subject(self, &at, &about) ||
        !take_value(at, &text, &number))
        return error_set(err, "expected an attribute such as BA_ \"Name\" BO_ 100 20;");
    if (about.is_file)
        set_file_attribute(self, name, text);
    if (about.message && text_is(name, "VFrameFormat"))
        about.message->frame_format =
            text_is(text, "J1939PG") ? self->j1939_format : (int)CLAMP(number, DBC_NO_FORMAT, 1000);
    if (text.size &&
        (text_is(name, "SystemMessageLongSymbol") || text_is(name, "SystemSignalLongSymbol")))
        return read_long_name(self, text, &about, err);
    return true;
}

static bool take_raw(const char **at, int64_t *raw)
{
    bool negative = dbc_take_char(at, '-');
    uint64_t size = 0;
    if (!dbc_take_unsigned(at, &size))
        return false;
    *raw = (int64_t)(negative ? 0 - size : size);
    return scan_millionths(at) == 0;
}

static int compare_labels(const void *a, const void *b)
{
    int64_t first = ((const signal_label *)a)->raw, second = ((const signal_label *)b)->raw;
    return (first > second) - (first < second);
}

/* Sorted, with one text for each value, in `owner`'s memory. */
static bool take_labels(dbc_draft *self, const char *at, signal_set *owner, signal_label **labels,
                        size_t *count)
{
    ARRAY(signal_label) read = {0};
    int64_t raw = 0;
    bytes text;
    bool whole = true;
    while (!dbc_at_end(at) && (whole = take_raw(&at, &raw) && dbc_take_text(&at, &text)))
        array_push(&read, (signal_label){raw, draft_text(self, text, owner)});
    if (whole && read.count) {
        qsort(read.items, read.count, sizeof *read.items, compare_labels);
        *labels = signal_set_memory(owner, read.count * sizeof **labels);
        *count = 0;
        for (size_t i = 0; i < read.count; i++)
            if (i + 1 == read.count || read.items[i].raw != read.items[i + 1].raw)
                (*labels)[(*count)++] = read.items[i];
    }
    free(read.items);
    return whole;
}

bool draft_read_label_table(dbc_draft *self, const char *at, error *err)
{
    dbc_name name;
    draft_label_table *table = signal_set_memory(&self->scratch, sizeof *table);
    if (!dbc_take_name(&at, name) ||
        !take_labels(self, at, &self->scratch, &table->labels, &table->label_count))
        return error_set(err, "expected a table such as VAL_TABLE_ Name 0 \"off\" 1 \"on\";");
    table->name = signal_set_text(&self->scratch, name);
    HASH_ADD_STR(self->label_tables, name, table);
    return true;
}

/* A signal may name a table in place of its own labels. The first that does moves it. */
static bool use_label_table(dbc_draft *self, const char *at, signal_def *def)
{
    dbc_name name;
    draft_label_table *table = NULL;
    if (dbc_take_name(&at, name) && dbc_at_end(at))
        HASH_FIND_STR(self->label_tables, name, table);
    if (!table)
        return false;
    if (!table->is_kept) {
        signal_label *kept = signal_set_memory(self->signals, table->label_count * sizeof *kept);
        for (size_t i = 0; i < table->label_count; i++)
            kept[i] = (signal_label){table->labels[i].raw,
                                     signal_set_text(self->signals, table->labels[i].text)};
        table->labels = kept;
        table->is_kept = true;
    }
    def->labels = table->labels;
    def->label_count = table->label_count;
    return true;
}

bool draft_read_labels(dbc_draft *self, const char *at, error *err)
{
    uint64_t id = 0;
    dbc_name name;
    if (!dbc_take_unsigned(&at, &id))
        return true; /* those of an environment variable */
    if (dbc_take_name(&at, name)) {
        draft_signal *signal = draft_find_signal(draft_find_message(self, id), name);
        if (!signal)
            return true;
        signal_def *def = &self->signals->list.items[signal->field.signal];
        if (use_label_table(self, at, def) ||
            take_labels(self, at, self->signals, &def->labels, &def->label_count))
            return true;
    }
    return error_set(err, "expected labels such as VAL_ 100 Name 0 \"off\" 1 \"on\";");
}
