#include "common/sql/engine.h"

void sql_close(sql *self)
{
    if (self)
        self->engine->close(self);
}

sql_row *sql_bind(sql *self, const char *text, const sql_value *values)
{
    return self->failed ? NULL : self->engine->bind(self, text, values);
}

bool sql_next(sql *self, sql_row *row)
{
    if (row && !self->failed && self->engine->next(self, row))
        return true;
    sql_end(row);
    return false;
}

void sql_end(sql_row *row)
{
    if (row)
        row->owner->engine->end(row);
}

int64_t sql_run_with(sql *self, const char *text, const sql_value *values)
{
    sql_row *row = sql_bind(self, text, values);
    if (!sql_next(self, row))
        return 0;
    int64_t value = sql_column_int(row, 0);
    sql_end(row);
    return value;
}

bytes sql_column_bytes(sql_row *row, int column)
{
    return row->owner->engine->column_bytes(row, column);
}

const char *sql_column_text(sql_row *row, int column)
{
    return row->owner->engine->column_text(row, column);
}

int64_t sql_column_int(sql_row *row, int column)
{
    return row->owner->engine->column_int(row, column);
}

double sql_column_real(sql_row *row, int column)
{
    return row->owner->engine->column_real(row, column);
}

sql_type sql_column_type(sql_row *row, int column)
{
    return row->owner->engine->column_type(row, column);
}

static void settle(sql *self)
{
    if (self->engine->settle)
        self->engine->settle(self);
}

int64_t sql_changes(sql *self)
{
    settle(self);
    return self->failed ? 0 : self->engine->changes(self, false);
}

int64_t sql_total_changes(sql *self)
{
    settle(self);
    return self->engine->changes(self, true);
}

void sql_begin(sql *self)
{
    if (!self->failed)
        self->engine->begin(self, false);
}

void sql_begin_read(sql *self)
{
    if (!self->failed)
        self->engine->begin(self, true);
}

bool sql_commit(sql *self, error *err)
{
    if (!self->failed)
        self->engine->commit(self);
    if (!self->failed)
        return true;
    *err = self->failure;
    sql_rollback(self);
    return false;
}

void sql_rollback(sql *self)
{
    self->engine->rollback(self);
    self->failed = false;
}

bool sql_in_transaction(sql *self)
{
    return self->engine->in_transaction(self);
}

bool sql_check(sql *self, error *err)
{
    settle(self);
    if (!self->failed)
        return true;
    *err = self->failure;
    self->failed = false;
    return false;
}

bool sql_has_failed(const sql *self)
{
    return self->failed;
}
