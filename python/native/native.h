/* The extension's parts. It uses the library through its public headers alone. */
#ifndef BINLANE_PYTHON_NATIVE_H
#define BINLANE_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "binlane/binlane.h"

/* Functions that return an object return a new reference, or NULL with an exception set. */

/* module.c */
PyObject *bl_py_import(const char *module, const char *name);
/* Both return NULL. */
PyObject *bl_py_raise(const bl_error *err);
PyObject *bl_py_raise_message(bl_status status, const char *message);
/* For names and messages, which need not be valid UTF-8. None for NULL. */
PyObject *bl_py_text(const char *text);

/* values.c */
bool bl_py_values_start(void);
PyObject *bl_py_value(const bl_value *value);

/* change.c. A converter caches the names and strings that changes share. */
typedef struct bl_py_converter bl_py_converter;
bool bl_py_changes_start(void);
bl_py_converter *bl_py_converter_new(void);
void bl_py_converter_free(bl_py_converter *converter);
/* A subclass of Change lacks its own fields until bl_py_describe and bl_py_add_origin. */
PyObject *bl_py_change(bl_py_converter *converter, const bl_change *change, bool has_origin);

/* describe.c */
PyObject *bl_py_json(bl_changes *changes, const bl_change *change);
bool bl_py_describe(PyObject *result, bl_changes *changes, const bl_change *change);
bool bl_py_add_origin(PyObject *result, const bl_change *change);

/* call.c. One call into the library, which keeps the GIL until it has to wait. */
typedef struct bl_py_call {
    PyThreadState *released; /* NULL while it holds the GIL */
    uint64_t waits;          /* since the GIL was released */
    double check_signals_at; /* when to check for signals next */
    bool abandoned;          /* an exception made us stop the library */
    PyObject *exception[3];  /* from a signal handler or from logging, to be raised afterwards */
} bl_py_call;

bool bl_py_calls_start(void);
double bl_py_clock(void);
void bl_py_call_attach(bl_py_call *call, bl_config *config);
void bl_py_call_release(bl_py_call *call);
/* Takes the GIL back. False with an exception set. */
bool bl_py_call_finish(bl_py_call *call);

/* stream.c */
extern PyTypeObject bl_py_stream_type;
PyObject *bl_py_open(PyObject *module, PyObject *arguments);

#endif
