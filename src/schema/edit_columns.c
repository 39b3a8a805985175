/*
 * Applies an edit as the servers do. DROP, CHANGE and RENAME refer to the old column names and take
 * effect together. Then columns are added and moved in the order written, by their new names.
 */
#include <stdlib.h>

#include "schema/column_type.h"
#include "schema/edit.h"
#include "schema/names.h"

enum {
    MAX_MYSQL_VARCHAR_SIZE = 65535,
    MAX_MARIADB_VARCHAR_SIZE = 65532,
    IMPLICIT_COLUMN_COUNT = 2
};

typedef struct builder {
    bl_parser *parser;
    const bl_edit *edit;
    const bl_table_def *old;
    bl_table_def *def;
    const char **origins; /* see bl_edit_keys */
    bool *done;           /* for each clause, whether it found its column */
} builder;

static bool has_charset(const bl_column_def *column)
{
    return column->type == BL_SQL_CHAR || column->type == BL_SQL_VARCHAR ||
           column->type == BL_SQL_TEXT || column->type == BL_SQL_ENUM || column->type == BL_SQL_SET;
}

static bool is_converted(const builder *b, const bl_column_def *column)
{
    return b->edit->convert_to.stated && has_charset(column) &&
           !(column->charset && bl_charset_is_binary(column->charset));
}

/* Outside strict mode, a VARCHAR that is too long becomes a TEXT. */
static void fit_varchar(const builder *b, bl_column_def *column)
{
    int64_t max = b->parser->statement->mariadb ? MAX_MARIADB_VARCHAR_SIZE : MAX_MYSQL_VARCHAR_SIZE;
    if (column->type == BL_SQL_VARCHAR && column->charset &&
        column->length * bl_charset_max_bytes(column->charset) > max) {
        column->type = BL_SQL_TEXT;
        column->length = -1;
    }
}

static bool has_timestamp(const bl_table_def *def)
{
    for (size_t i = 0; i + 1 < def->column_count; i++) {
        if (def->columns[i].type == BL_SQL_TIMESTAMP)
            return true;
    }
    return false;
}

/* The implicit defaults without explicit_defaults_for_timestamp. `column` is the last one added. */
static void imply_timestamp_defaults(const builder *b, const bl_column_clause *clause,
                                     bl_column_def *column)
{
    if (column->type != BL_SQL_TIMESTAMP || column->generated || column->row_start ||
        column->row_end || b->parser->statement->explicit_defaults_for_timestamp)
        return;
    column->nullable = column->nullable && clause->null_stated;
    if (!column->nullable && column->default_kind == BL_DEFAULT_NONE && !column->on_update &&
        !has_timestamp(b->def))
        column->default_kind = BL_DEFAULT_NOW;
}

/* MariaDB drops the fraction digits that a column cannot hold. MySQL rounds them. */
static void cut_default_fraction(const builder *b, bl_column_def *column)
{
    bool is_time = column->type >= BL_SQL_DATE && column->type <= BL_SQL_TIMESTAMP;
    if (!is_time || !b->parser->statement->mariadb || !column->default_text)
        return;
    const char *text = column->default_text;
    char *point = strrchr(column->default_text, '.');
    size_t kept = column->length > 0 ? (size_t)column->length + 1 : 0;
    bool is_fraction = point && (point == strchr(text, '.') || strchr(text, ':'));
    if (is_fraction && strlen(point) > kept && !strpbrk(point, " :"))
        point[kept] = '\0';
}

static bl_column_def *append(builder *b, const bl_column_def *from, const char *origin)
{
    b->origins[b->def->column_count] = origin;
    bl_column_def *column = &b->def->columns[b->def->column_count++];
    return bl_parser_allocated(b->parser, bl_column_def_copy(from, column)) ? column : NULL;
}

static bl_column_def *append_defined(builder *b, const bl_column_clause *clause, const char *origin)
{
    bl_column_def *column = append(b, &clause->column, origin);
    if (!column)
        return NULL;
    if (!has_charset(column))
        column->charset = NULL;
    else if (is_converted(b, column))
        column->charset = b->edit->convert_to.charset;
    else if (!column->charset)
        column->charset = b->def->charset;
    fit_varchar(b, column);
    imply_timestamp_defaults(b, clause, column);
    cut_default_fraction(b, column);
    bl_edit_labels(b->parser, b->edit, clause, column);
    return column;
}

/* Finds the column's first unused clause with this action, and marks it as done. */
static const bl_column_clause *take_clause(builder *b, bl_column_action action, const char *name)
{
    for (size_t i = 0; i < b->edit->column_count; i++) {
        const bl_column_clause *clause = &b->edit->columns[i];
        if (clause->action == action && !b->done[i] && bl_name_equal(clause->target, name)) {
            b->done[i] = true;
            return clause;
        }
    }
    return NULL;
}

static void replace_text(builder *b, char **text, const char *with)
{
    char *copy = bl_parser_copy(b->parser, with);
    if (b->parser->failed) {
        free(copy);
        return;
    }
    free(*text);
    *text = copy;
}

static void alter_column(builder *b, const char *name, bl_column_def *column)
{
    const bl_column_clause *clause = take_clause(b, BL_COLUMN_SET_DEFAULT, name);
    if (clause) {
        column->default_kind = clause->column.default_kind;
        column->default_has_nul = clause->column.default_has_nul;
        replace_text(b, &column->default_text, clause->column.default_text);
        cut_default_fraction(b, column);
    }
    clause = take_clause(b, BL_COLUMN_SET_VISIBILITY, name);
    if (clause)
        column->invisible = clause->column.invisible;
}

static void set_original_name(builder *b, const bl_column_def *old, bl_column_def *column)
{
    const char *original = old->original_name ? old->original_name : old->name;
    replace_text(b, &column->original_name, strcmp(original, column->name) != 0 ? original : NULL);
}

static void convert_column(builder *b, bl_column_def *column)
{
    const bl_charset *charset = b->edit->convert_to.charset;
    bl_edit_convert_labels(b->parser, column, charset);
    if (column->type == BL_SQL_TEXT && column->charset != charset) {
        replace_text(b, &column->type_name, bl_column_converted_text_name(column, charset));
        column->length = -1;
    }
    column->charset = charset;
    fit_varchar(b, column);
}

static void keep_column(builder *b, const bl_column_def *old)
{
    bl_column_def *column = append(b, old, old->name);
    if (!column)
        return;
    const bl_column_clause *rename = take_clause(b, BL_COLUMN_RENAME, old->name);
    if (rename)
        replace_text(b, &column->name, rename->column.name);
    set_original_name(b, old, column);
    alter_column(b, old->name, column);
    if (is_converted(b, column))
        convert_column(b, column);
}

static void apply_to_old_column(builder *b, const bl_column_def *old)
{
    if (old->implicit || take_clause(b, BL_COLUMN_DROP, old->name))
        return;
    const bl_column_clause *change = take_clause(b, BL_COLUMN_CHANGE, old->name);
    if (!change) {
        keep_column(b, old);
        return;
    }
    bl_column_def *column = append_defined(b, change, old->name);
    if (column) {
        column->period_start = old->period_start;
        column->period_end = old->period_end;
        set_original_name(b, old, column);
        alter_column(b, change->column.name, column);
    }
}

static void move_column(builder *b, size_t from, size_t to)
{
    bl_column_def *columns = b->def->columns;
    bl_column_def column = columns[from];
    const char *origin = b->origins[from];
    while (from != to) {
        size_t next = from < to ? from + 1 : from - 1;
        columns[from] = columns[next];
        b->origins[from] = b->origins[next];
        from = next;
    }
    columns[to] = column;
    b->origins[to] = origin;
}

static void fail_missing(builder *b, const char *name)
{
    bl_parser_fail(b->parser, "the previous definition has no column %s", name);
}

static void place_column(builder *b, const bl_column_clause *clause, size_t index)
{
    if (clause->first)
        move_column(b, index, 0);
    if (!clause->after)
        return;
    size_t last = b->def->column_count - 1;
    move_column(b, index, last);
    size_t after = bl_find_column(b->def, clause->after);
    if (after < last)
        move_column(b, last, after + 1);
    else
        fail_missing(b, clause->after);
}

/* IF NOT EXISTS looks at the table as it was, and at the clauses before its own. */
static bool already_exists(const builder *b, size_t clause_index)
{
    const char *name = b->edit->columns[clause_index].column.name;
    for (size_t i = 0; i < clause_index; i++) {
        const bl_column_clause *earlier = &b->edit->columns[i];
        bool defines = earlier->action == BL_COLUMN_ADD || earlier->action == BL_COLUMN_CHANGE;
        if (defines && b->done[i] && bl_name_equal(earlier->column.name, name))
            return true;
    }
    return bl_find_column(b->old, name) < b->old->column_count;
}

static void add_column(builder *b, const bl_column_clause *clause)
{
    bl_column_def *column = append_defined(b, clause, clause->column.name);
    if (!column)
        return;
    if (b->old->column_count > 0)
        alter_column(b, clause->column.name, column);
    place_column(b, clause, b->def->column_count - 1);
}

/* Compares pointers, since a statement can drop a column and add another of the same name. */
static bool is_added(const builder *b, size_t index)
{
    size_t old = bl_find_column(b->old, b->origins[index]);
    return old == b->old->column_count || b->old->columns[old].name != b->origins[index];
}

/* MariaDB lets a statement change a column that it has just added. */
static bool drop_added(builder *b, const char *name)
{
    size_t index = bl_find_column(b->def, name);
    if (!b->parser->statement->mariadb || index == b->def->column_count || !is_added(b, index))
        return false;
    move_column(b, index, b->def->column_count - 1);
    bl_column_def_clear(&b->def->columns[--b->def->column_count]);
    return true;
}

static void place_changed(builder *b, const bl_column_clause *clause)
{
    for (size_t i = 0; i < b->def->column_count; i++) {
        if (bl_name_equal(b->origins[i], clause->target) &&
            bl_name_equal(b->def->columns[i].name, clause->column.name)) {
            place_column(b, clause, i);
            return;
        }
    }
}

/* IF EXISTS looks at the table as it was, even when the statement drops that column. */
static bool takes_effect(const builder *b, const bl_column_clause *change)
{
    return !change->conditional || bl_find_column(b->old, change->target) < b->old->column_count;
}

static void add_and_place(builder *b, size_t clause_index)
{
    const bl_column_clause *clause = &b->edit->columns[clause_index];
    bool adds = clause->action == BL_COLUMN_ADD &&
                !(clause->conditional && already_exists(b, clause_index));
    if (clause->action == BL_COLUMN_CHANGE && b->done[clause_index])
        place_changed(b, clause);
    else if (clause->action == BL_COLUMN_CHANGE && takes_effect(b, clause))
        adds = drop_added(b, clause->column.name);
    if (adds) {
        b->done[clause_index] = true;
        add_column(b, clause);
    }
}

static void check_columns(builder *b)
{
    const bl_table_def *def = b->def;
    for (size_t i = 0; i < b->edit->column_count; i++) {
        if (!b->done[i] && !b->edit->columns[i].conditional && b->edit->columns[i].target)
            fail_missing(b, b->edit->columns[i].target);
    }
    if (def->column_count == 0 || def->column_count > BL_MAX_COLUMNS)
        bl_parser_fail(b->parser, "it leaves %zu columns, not 1 to %d", def->column_count,
                       BL_MAX_COLUMNS);
    for (size_t i = 0; i < def->column_count && !b->parser->failed; i++) {
        if (bl_find_column(def, def->columns[i].name) != i)
            bl_parser_fail(b->parser, "it leaves two columns named %s", def->columns[i].name);
    }
}

static void append_implicit(builder *b, char *name, bool starts)
{
    bl_column_def column = {
        .name = name,
        .type = BL_SQL_TIMESTAMP,
        .type_name = "TIMESTAMP",
        .length = 6,
        .scale = -1,
        .invisible = true,
        .implicit = true,
        .row_start = starts,
        .row_end = !starts,
    };
    append(b, &column, name);
}

static void set_versioning(builder *b)
{
    bl_table_def *def = b->def;
    size_t stated = 0;
    def->system_versioned =
        (b->old->system_versioned || b->edit->add_versioning) && !b->edit->drop_versioning;
    for (size_t i = 0; i < def->column_count; i++)
        stated += def->columns[i].row_start || def->columns[i].row_end;

    size_t count = b->old->column_count;
    bool was_stated = b->old->system_versioned && count > 0 && !b->old->columns[count - 1].implicit;
    if (def->system_versioned && stated == 0 && !was_stated) {
        append_implicit(b, "row_start", true);
        append_implicit(b, "row_end", false);
    } else if (stated != (def->system_versioned ? IMPLICIT_COLUMN_COUNT : 0)) {
        bl_parser_fail(b->parser, "the position of the ROW START and ROW END columns is not known");
    }
}

static void set_period(builder *b)
{
    const bl_edit *edit = b->edit;
    for (size_t i = 0; i < b->def->column_count; i++) {
        bl_column_def *column = &b->def->columns[i];
        if (edit->drop_period)
            column->period_start = column->period_end = false;
        if (edit->period_start && edit->period_end) {
            column->period_start = bl_name_equal(column->name, edit->period_start);
            column->period_end = bl_name_equal(column->name, edit->period_end);
        }
        if (column->period_start || column->period_end || column->row_start || column->row_end)
            column->nullable = false;
    }
}

static void build(builder *b)
{
    const bl_edit *edit = b->edit;
    bl_parser *parser = b->parser;
    b->def->engine = bl_parser_copy(parser, edit->engine ? edit->engine : b->old->engine);
    b->def->comment = bl_parser_copy(parser, edit->comment ? edit->comment : b->old->comment);
    b->def->charset = edit->convert_to.stated ? edit->convert_to.charset : b->old->charset;
    if (edit->default_charset.stated)
        b->def->charset = edit->default_charset.charset;
    b->def->unverified = b->old->unverified && edit->column_count == 0;
    b->def->partial = b->old->partial;

    for (size_t i = 0; i < b->old->column_count && !parser->failed; i++)
        apply_to_old_column(b, &b->old->columns[i]);
    for (size_t i = 0; i < edit->column_count && !parser->failed; i++)
        add_and_place(b, i);
    if (!parser->failed)
        check_columns(b);
    if (!parser->failed)
        set_versioning(b);
    if (parser->failed)
        return;
    set_period(b);
    bl_edit_keys(parser, edit, b->old, b->origins, b->def);
    bl_edit_foreign_keys(parser, edit, b->old, b->origins, b->def);
}

bl_table_def *bl_edit_apply(bl_parser *parser, const bl_edit *edit, const bl_table_def *old)
{
    size_t max = old->column_count + edit->column_count;
    if (old->system_versioned || edit->add_versioning)
        max += IMPLICIT_COLUMN_COUNT;
    builder b = {
        .parser = parser,
        .edit = edit,
        .old = old,
        .def = bl_table_def_new(bl_span_text(old->db), bl_span_text(old->name)),
        .origins = (const char **)bl_new_items(max, sizeof(const char *)),
        .done = calloc(edit->column_count + 1, sizeof(bool)),
    };
    if (b.def)
        b.def->columns = bl_new_items(max, sizeof *b.def->columns);
    if (!b.def || !b.def->columns || !b.origins || !b.done)
        bl_parser_allocated(parser, false);
    else if (!parser->failed)
        build(&b);
    free((void *)b.origins);
    free(b.done);
    if (!parser->failed)
        return b.def;
    bl_table_def_release(b.def);
    return NULL;
}
