#include "native.h"

PyObject *bl_py_import(const char *module, const char *name)
{
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *found = imported ? PyObject_GetAttrString(imported, name) : NULL;
    Py_XDECREF(imported);
    return found;
}

PyObject *bl_py_text(const char *text)
{
    if (!text)
        Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static const char *exception_name(bl_status status)
{
    switch (status) {
    case BL_USAGE:
        return "UsageError";
    case BL_BLOCKED:
        return "BlockedError";
    case BL_CORRUPT:
        return "CorruptError";
    default:
        return "FailedError";
    }
}

static bool set_server_code(PyObject *exception, int server_code)
{
    PyObject *code = PyLong_FromLong(server_code);
    bool set = code && PyObject_SetAttrString(exception, "server_code", code) == 0;
    Py_XDECREF(code);
    return set;
}

PyObject *bl_py_raise(const bl_error *err)
{
    PyObject *type = bl_py_import("binlane._errors", exception_name(err->status));
    PyObject *exception = type ? PyObject_CallFunction(type, "N", bl_py_text(err->message)) : NULL;
    if (exception && (err->server_code == 0 || set_server_code(exception, err->server_code)))
        PyErr_SetObject(type, exception);
    Py_XDECREF(exception);
    Py_XDECREF(type);
    return NULL;
}

PyObject *bl_py_raise_message(bl_status status, const char *message)
{
    bl_error err = {.status = status};
    (void)snprintf(err.message, sizeof err.message, "%s", message);
    return bl_py_raise(&err);
}

static PyObject *list_options(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && bl_option_at(i); i++) {
        const bl_option *option = bl_option_at(i);
        PyObject *row = Py_BuildValue("sszO", option->name, option->group, option->argument,
                                      option->repeatable ? Py_True : Py_False);
        if (!row || PyList_Append(list, row) < 0)
            Py_CLEAR(list);
        Py_XDECREF(row);
    }
    return list;
}

static PyMethodDef functions[] = {
    {"open", bl_py_open, METH_VARARGS, "A Stream for option names and values, and a checkpoint."},
    {"options", list_options, METH_NOARGS, "Name, group, argument and whether it is repeatable."},
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "binlane._native",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    if (!bl_py_values_start() || !bl_py_changes_start() || !bl_py_calls_start())
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &bl_py_stream_type) < 0 ||
                   PyModule_AddStringConstant(module, "VERSION", bl_version()) < 0))
        Py_CLEAR(module);
    return module;
}
