/* A change as JSON, and the fields that the subclasses of binlane.Change add. */
#include "native.h"

PyObject *bl_py_json(bl_changes *changes, const bl_change *change)
{
    const char *json = NULL;
    bl_error err;
    return bl_changes_json(changes, change, &json, &err) == BL_OK ? bl_py_text(json)
                                                                  : bl_py_raise(&err);
}

/* A pair of the key and the columns. */
static PyObject *schema_of(bl_changes *changes, const bl_change *change)
{
    if (bl_change_op(change) != BL_OP_SCHEMA)
        return Py_BuildValue("(()())");
    PyObject *parse = bl_py_import("binlane._types", "parse_schema");
    PyObject *schema =
        parse ? PyObject_CallFunction(parse, "N", bl_py_json(changes, change)) : NULL;
    Py_XDECREF(parse);
    return schema;
}

/* Steals the reference to `value`, which is NULL after a failure. */
static bool set(PyObject *result, const char *name, PyObject *value)
{
    bool done = value && PyObject_SetAttrString(result, name, value) == 0;
    Py_XDECREF(value);
    return done;
}

bool bl_py_describe(PyObject *result, bl_changes *changes, const bl_change *change)
{
    char room[BL_CURSOR_SIZE];
    PyObject *schema = schema_of(changes, change);
    bool done = schema && set(result, "key", PySequence_GetItem(schema, 0)) &&
                set(result, "columns", PySequence_GetItem(schema, 1)) &&
                set(result, "seq", PyLong_FromUnsignedLongLong(bl_change_seq(change))) &&
                set(result, "tx", bl_py_text(bl_change_tx(change, room)));
    Py_XDECREF(schema);
    return done;
}

bool bl_py_add_origin(PyObject *result, const bl_change *change)
{
    size_t size = 0;
    const char *query = (const char *)bl_change_query(change, &size);
    uint32_t thread = bl_change_thread(change);
    return set(result, "thread", thread ? PyLong_FromUnsignedLong(thread) : Py_NewRef(Py_None)) &&
           set(result, "query",
               query ? PyUnicode_DecodeUTF8(query, (Py_ssize_t)size, "replace")
                     : Py_NewRef(Py_None));
}
