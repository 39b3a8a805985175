/* A change as a binlane.Change. */
#include "native.h"

enum {
    FIELD_OP,
    FIELD_DB,
    FIELD_TABLE,
    FIELD_BEFORE,
    FIELD_AFTER,
    FIELD_KEY_COLUMNS,
    FIELD_SQL,
    FIELD_FILE,
    FIELD_POS,
    FIELD_ROW,
    FIELD_CURSOR,
    FIELD_GTID,
    FIELD_SERVER_ID,
    FIELD_TS_MS,
    FIELD_COUNT
};

enum {
    OP_COUNT = BL_OP_SNAPSHOT_END + 1,
    TYPE_COUNT = 4,
    LAYOUT_COUNT = 1024
};

static const char *const field_names[FIELD_COUNT] = {
    "op",   "db",  "table", "before", "after", "key_columns", "sql",
    "file", "pos", "row",   "cursor", "gtid",  "server_id",   "ts_ms",
};
static const char *const op_names[OP_COUNT] = {
    "c", "u", "d", "r", "t", "ddl", "begin", "commit", "schema", "snapshot_begin", "snapshot_end"};

/* The index has 1 for "describe" and 2 for "origin". */
static const char *const type_names[TYPE_COUNT] = {"Change", "DescribedChange", "ChangeWithOrigin",
                                                   "DescribedChangeWithOrigin"};

static PyTypeObject *types[TYPE_COUNT];
static PyObject *fields[FIELD_COUNT]; /* the descriptors of its slots */
static PyObject *ops[OP_COUNT];

/* A cached Python string, replaced only when the text changes. */
typedef struct shared_text {
    PyObject *object;
    const char *text; /* owned by the object */
} shared_text;

typedef struct column {
    shared_text name;
    bool is_key;
} column;

typedef struct layout {
    shared_text db;
    shared_text table;
    column *columns;
    size_t column_count;
    PyObject *key_columns;
    PyObject *blank_row; /* a template, faster to copy than to build; NULL while incomplete */
} layout;

/*
 * Layouts are indexed by a hash of the table name and checked on each use, so collisions are safe.
 */
struct bl_py_converter {
    shared_text file;
    shared_text gtid;
    const layout *last; /* of the previous row, at `last_pos` in `file` */
    uint64_t last_pos;
    layout layouts[LAYOUT_COUNT];
};

bool bl_py_changes_start(void)
{
    bool ready = true;
    for (size_t i = 0; ready && i < TYPE_COUNT; i++)
        ready = (types[i] = (PyTypeObject *)bl_py_import("binlane._types", type_names[i])) != NULL;
    for (size_t i = 0; ready && i < FIELD_COUNT; i++)
        ready = (fields[i] = PyObject_GetAttrString((PyObject *)types[0], field_names[i])) != NULL;
    for (size_t i = 0; ready && i < OP_COUNT; i++)
        ready = (ops[i] = PyUnicode_InternFromString(op_names[i])) != NULL;
    return ready;
}

static bool has_text(const shared_text *shared, const char *text)
{
    return shared->text && strcmp(shared->text, text) == 0;
}

static PyObject *share(shared_text *shared, const char *text)
{
    if (!text)
        Py_RETURN_NONE;
    if (!has_text(shared, text)) {
        Py_XSETREF(shared->object, bl_py_text(text));
        shared->text = shared->object ? PyUnicode_AsUTF8(shared->object) : NULL;
    }
    return shared->text ? Py_NewRef(shared->object) : NULL;
}

static void clear_columns(layout *known)
{
    for (size_t i = 0; i < known->column_count; i++)
        Py_XDECREF(known->columns[i].name.object);
    PyMem_Free(known->columns);
    known->columns = NULL;
    known->column_count = 0;
    Py_CLEAR(known->key_columns);
    Py_CLEAR(known->blank_row);
}

bl_py_converter *bl_py_converter_new(void)
{
    return PyMem_Calloc(1, sizeof(bl_py_converter));
}

void bl_py_converter_free(bl_py_converter *converter)
{
    if (!converter)
        return;
    for (size_t i = 0; i < LAYOUT_COUNT; i++) {
        clear_columns(&converter->layouts[i]);
        Py_XDECREF(converter->layouts[i].db.object);
        Py_XDECREF(converter->layouts[i].table.object);
    }
    Py_XDECREF(converter->file.object);
    Py_XDECREF(converter->gtid.object);
    PyMem_Free(converter);
}

static bool columns_match(const layout *known, const bl_change *change)
{
    bool fit = known->blank_row && known->column_count == bl_change_column_count(change);
    for (size_t i = 0; fit && i < known->column_count; i++) {
        fit = has_text(&known->columns[i].name, bl_change_column_name(change, i)) &&
              known->columns[i].is_key == bl_change_column_is_key(change, i);
    }
    return fit;
}

static bool cache_column(column *cached, const bl_change *change, size_t index, PyObject *row,
                         PyObject *keys)
{
    cached->is_key = bl_change_column_is_key(change, index);
    PyObject *name = share(&cached->name, bl_change_column_name(change, index));
    bool done = name && PyDict_SetItem(row, name, Py_None) == 0 &&
                (!cached->is_key || PyList_Append(keys, name) == 0);
    Py_XDECREF(name);
    return done;
}

static bool cache_columns(layout *known, const bl_change *change)
{
    size_t count = bl_change_column_count(change);
    clear_columns(known);
    if (!(known->columns = PyMem_Calloc(count, sizeof(column)))) {
        PyErr_NoMemory();
        return false;
    }
    known->column_count = count;
    PyObject *row = PyDict_New();
    PyObject *keys = row ? PyList_New(0) : NULL;
    bool done = keys != NULL;
    for (size_t i = 0; done && i < count; i++)
        done = cache_column(&known->columns[i], change, i, row, keys);
    if (done && (known->key_columns = PyList_AsTuple(keys)))
        known->blank_row = Py_NewRef(row);
    Py_XDECREF(keys);
    Py_XDECREF(row);
    return known->blank_row != NULL;
}

static uint32_t hash_text(uint32_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = hash * 31 + (unsigned char)*text;
    return hash;
}

/* Only for types whose objects are immutable, and costly to make. */
static bool can_share(const bl_value *old, const bl_value *value)
{
    bl_value_type type = bl_value_type_of(value);
    if (type != BL_VALUE_DECIMAL && (type < BL_VALUE_TEXT || type > BL_VALUE_JSON))
        return false;
    size_t old_size = 0;
    size_t size = 0;
    const uint8_t *old_bytes = bl_value_bytes(old, &old_size);
    const uint8_t *bytes = bl_value_bytes(value, &size);
    return bl_value_type_of(old) == type && old_size == size && memcmp(old_bytes, bytes, size) == 0;
}

/* A NULL `object` means that the server did not log the column. */
static bool put_column(PyObject *row, PyObject *name, PyObject *object)
{
    return row == Py_None ||
           (object ? PyDict_SetItem(row, name, object) : PyDict_DelItem(row, name)) == 0;
}

static bool is_logged(const bl_value *value)
{
    return value && bl_value_type_of(value) != BL_VALUE_ABSENT;
}

static bool fill_column(PyObject *before, PyObject *after, PyObject *name, const bl_value *old,
                        const bl_value *value)
{
    PyObject *old_object = NULL;
    PyObject *object = NULL;
    if (is_logged(old) && !(old_object = bl_py_value(old)))
        return false;
    if (is_logged(value))
        object = old_object && can_share(old, value) ? Py_NewRef(old_object) : bl_py_value(value);
    bool filled = (object || !is_logged(value)) && put_column(before, name, old_object) &&
                  put_column(after, name, object);
    Py_XDECREF(old_object);
    Py_XDECREF(object);
    return filled;
}

/* Steals the reference to `value`, which is NULL after a failure. */
static bool set(PyObject *result, int field, PyObject *value)
{
    bool done = value && Py_TYPE(fields[field])->tp_descr_set(fields[field], result, value) == 0;
    Py_XDECREF(value);
    return done;
}

static PyObject *new_row(const layout *known, const bl_value *first)
{
    return first ? PyDict_Copy(known->blank_row) : Py_NewRef(Py_None);
}

static bool set_rows(PyObject *result, const layout *known, const bl_change *change)
{
    PyObject *before = new_row(known, bl_change_before(change, 0));
    PyObject *after = before ? new_row(known, bl_change_after(change, 0)) : NULL;
    bool done = after && set(result, FIELD_BEFORE, Py_NewRef(before)) &&
                set(result, FIELD_AFTER, Py_NewRef(after));
    for (size_t i = 0, count = bl_change_column_count(change); done && i < count; i++) {
        done = fill_column(before, after, known->columns[i].name.object,
                           bl_change_before(change, i), bl_change_after(change, i));
    }
    Py_XDECREF(before);
    Py_XDECREF(after);
    return done;
}

/* Rows of one event have the same columns, so only the first needs checking. */
static bool follows_in_event(const bl_py_converter *converter, const layout *known,
                             const bl_change *change)
{
    return converter->last == known && bl_change_op(change) <= BL_OP_DELETE &&
           bl_change_row(change) > 0 && converter->last_pos == bl_change_pos(change) &&
           has_text(&converter->file, bl_change_file(change)) &&
           has_text(&known->db, bl_change_db(change)) &&
           has_text(&known->table, bl_change_table(change));
}

static bool set_table(PyObject *result, bl_py_converter *converter, const bl_change *change)
{
    const char *db = bl_change_db(change);
    const char *table = bl_change_table(change);
    layout *known = &converter->layouts[hash_text(hash_text(0, db), table) % LAYOUT_COUNT];
    bool has_rows = bl_change_column_count(change) > 0;
    bool checked = follows_in_event(converter, known, change);
    converter->last = NULL;
    if (has_rows && !checked && !columns_match(known, change) && !cache_columns(known, change))
        return false;
    converter->last = has_rows ? known : NULL;
    converter->last_pos = bl_change_pos(change);
    return set(result, FIELD_DB, share(&known->db, db)) &&
           set(result, FIELD_TABLE, share(&known->table, table)) &&
           set(result, FIELD_KEY_COLUMNS,
               has_rows ? Py_NewRef(known->key_columns) : PyTuple_New(0)) &&
           set_rows(result, known, change);
}

static bool set_source(PyObject *result, bl_py_converter *converter, const bl_change *change)
{
    char cursor[BL_CURSOR_SIZE];
    return set(result, FIELD_FILE, share(&converter->file, bl_change_file(change))) &&
           set(result, FIELD_POS, PyLong_FromUnsignedLongLong(bl_change_pos(change))) &&
           set(result, FIELD_ROW, PyLong_FromUnsignedLongLong(bl_change_row(change))) &&
           set(result, FIELD_CURSOR, bl_py_text(bl_change_cursor(change, cursor))) &&
           set(result, FIELD_GTID, share(&converter->gtid, bl_change_gtid(change))) &&
           set(result, FIELD_SERVER_ID, PyLong_FromUnsignedLong(bl_change_server_id(change))) &&
           set(result, FIELD_TS_MS, PyLong_FromUnsignedLongLong(bl_change_time_ms(change)));
}

PyObject *bl_py_change(bl_py_converter *converter, const bl_change *change, bool has_origin)
{
    PyTypeObject *type = types[(bl_change_seq(change) != 0) + 2 * has_origin];
    PyObject *result = type->tp_alloc(type, 0);
    if (result && !(set(result, FIELD_OP, Py_NewRef(ops[bl_change_op(change)])) &&
                    set(result, FIELD_SQL, bl_py_text(bl_change_sql(change))) &&
                    set_table(result, converter, change) && set_source(result, converter, change)))
        Py_CLEAR(result);
    return result;
}
