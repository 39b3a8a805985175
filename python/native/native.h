/* The extension's parts. It uses the library through its public headers alone. */
#ifndef BINLANE_PYTHON_NATIVE_H
#define BINLANE_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "binlane/binlane.h"

/* Functions that give an object give a new reference, or NULL with an exception set. */

/* module.c */
PyObject *bl_py_import(const char *module, const char *name);
/* Both return NULL. */
PyObject *bl_py_raise(const bl_error *err);
PyObject *bl_py_refuse(bl_status status, const char *message);
/* For names and messages, which need not be valid UTF-8. None for NULL. */
PyObject *bl_py_text(const char *text);

/* values.c */
bool bl_py_values_start(void);
PyObject *bl_py_value(const bl_value *value);

/* change.c. A maker remembers the names and texts that changes share. */
typedef struct bl_py_maker bl_py_maker;
bool bl_py_changes_start(void);
bl_py_maker *bl_py_maker_new(void);
void bl_py_maker_free(bl_py_maker *maker);
PyObject *bl_py_change(bl_py_maker *maker, const bl_change *change);

/* call.c. One call into the library, which keeps the GIL until it has to wait. */
typedef struct bl_py_call {
    PyThreadState *released; /* NULL while it holds the GIL */
    uint64_t waits;          /* since it let go */
    double look_at;          /* when a long wait next looks for signals */
    bool abandoned;          /* the library was told to stop, for the exception's sake */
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
PyObject *bl_py_open(PyObject *module, PyObject *settings);

#endif
