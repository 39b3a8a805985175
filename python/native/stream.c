/* binlane.Stream. The GIL guards its fields, and `owner` keeps other threads out of the library. */
#include "native.h"

#include <poll.h>

enum {
    WAIT_SLICE_MS = 100,
    CLOSE_POLL_MS = 5
};

typedef struct stream {
    PyObject ob_base;
    bl_changes *changes;
    bl_py_converter *converter;
    bl_py_call call;
    const bl_change *pending; /* read, but not yet returned because of an exception */
    const bl_change *last;    /* returned by the latest read, if that gave one */
    unsigned long owner;      /* the thread that is inside a method, or 0 */
    bool finished;
    bool closed;
    bool has_origin;
} stream;

static void free_handles(stream *self)
{
    /* Once stopped, the library does not wait, and so does not release the GIL. */
    if (self->changes)
        bl_changes_stop(self->changes);
    bl_changes_free(self->changes);
    bl_py_converter_free(self->converter);
    self->changes = NULL;
    self->converter = NULL;
}

static void stream_dealloc(PyObject *object)
{
    free_handles((stream *)object);
    Py_TYPE(object)->tp_free(object);
}

static bool enter(stream *self)
{
    if (self->closed)
        return bl_py_raise_message(BL_USAGE, "the stream is closed");
    if (self->owner)
        return bl_py_raise_message(BL_USAGE,
                                   "the stream is in use; meanwhile only stop() and close() "
                                   "may be called");
    self->owner = PyThread_get_thread_ident();
    return true;
}

static PyObject *leave(stream *self, PyObject *result)
{
    self->owner = 0;
    if (self->closed)
        free_handles(self);
    return result;
}

/*
 * False with an exception set. Otherwise sets `pending`, unless it timed out or the stream ended.
 */
static bool read_once(stream *self, int wait_ms)
{
    const bl_change *change = NULL;
    bl_error err;
    if (PyErr_CheckSignals() < 0)
        return false;
    if (wait_ms > 0)
        bl_py_call_release(&self->call);
    self->last = NULL;
    bl_status status = bl_changes_next(self->changes, wait_ms, &change, &err);
    self->pending = status == BL_OK ? change : NULL;
    if (!bl_py_call_finish(&self->call))
        return false;
    if (status == BL_STOPPED && self->call.abandoned)
        return bl_py_raise_message(BL_FAILED,
                                   "the stream was interrupted in the middle of a read and cannot "
                                   "continue; commit() still works, then open it again");
    self->finished = status == BL_END || status == BL_STOPPED;
    return status < BL_FAILED || bl_py_raise(&err);
}

static bool await_change(stream *self, double timeout)
{
    double deadline = bl_py_clock() + timeout;
    double left_ms = timeout * 1000;
    while (!self->pending && !self->finished && left_ms > 0) {
        if (!read_once(self, left_ms < WAIT_SLICE_MS ? (int)left_ms + 1 : WAIT_SLICE_MS))
            return false;
        left_ms = (deadline - bl_py_clock()) * 1000;
    }
    return true;
}

/* None when there is no change. A change that is already buffered is read with the GIL held. */
static PyObject *take_change(stream *self, double timeout)
{
    if (!self->pending && !self->finished && !read_once(self, 0))
        return NULL;
    if (!self->pending && !await_change(self, timeout))
        return NULL;
    if (!self->pending)
        Py_RETURN_NONE;
    PyObject *result = bl_py_change(self->converter, self->pending, self->has_origin);
    if (result && self->has_origin && !bl_py_add_origin(result, self->pending))
        Py_CLEAR(result);
    if (result && bl_change_seq(self->pending) != 0 &&
        !bl_py_describe(result, self->changes, self->pending))
        Py_CLEAR(result);
    if (result) {
        self->last = self->pending;
        self->pending = NULL;
    }
    return result;
}

static PyObject *stream_next(PyObject *object)
{
    stream *self = (stream *)object;
    PyObject *change = enter(self) ? leave(self, take_change(self, INFINITY)) : NULL;
    if (change == Py_None)
        Py_CLEAR(change);
    return change;
}

static PyObject *stream_poll(PyObject *object, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"timeout", NULL};
    stream *self = (stream *)object;
    double timeout = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|d:poll", names, &timeout))
        return NULL;
    if (isnan(timeout) || timeout < 0)
        return bl_py_raise_message(BL_USAGE, "the timeout must be zero or more seconds");
    return enter(self) ? leave(self, take_change(self, timeout)) : NULL;
}

static bool can_save(const stream *self)
{
    return !self->pending ||
           bl_py_raise_message(BL_FAILED, "a change is still pending after an exception, and a "
                                          "commit would lose it; read it first");
}

static PyObject *commit(stream *self)
{
    bl_error err;
    if (!can_save(self))
        return NULL;
    bl_py_call_release(&self->call);
    bl_status status = bl_changes_commit(self->changes, &err);
    if (!bl_py_call_finish(&self->call))
        return NULL;
    return status == BL_OK ? Py_NewRef(Py_None) : bl_py_raise(&err);
}

static PyObject *stream_commit(PyObject *object, PyObject *Py_UNUSED(arguments))
{
    stream *self = (stream *)object;
    return enter(self) ? leave(self, commit(self)) : NULL;
}

static PyObject *take_checkpoint(stream *self)
{
    const void *data = NULL;
    size_t size = 0;
    bl_error err;
    if (!can_save(self))
        return NULL;
    bl_py_call_release(&self->call);
    bl_status status = bl_changes_checkpoint(self->changes, &data, &size, &err);
    if (!bl_py_call_finish(&self->call))
        return NULL;
    if (status == BL_AGAIN)
        Py_RETURN_NONE;
    return status == BL_OK ? PyBytes_FromStringAndSize(data, (Py_ssize_t)size) : bl_py_raise(&err);
}

static PyObject *stream_checkpoint(PyObject *object, PyObject *Py_UNUSED(arguments))
{
    stream *self = (stream *)object;
    return enter(self) ? leave(self, take_checkpoint(self)) : NULL;
}

static PyObject *stream_json(PyObject *object, PyObject *Py_UNUSED(arguments))
{
    stream *self = (stream *)object;
    if (!enter(self))
        return NULL;
    return leave(self, self->last
                           ? bl_py_json(self->changes, self->last)
                           : bl_py_raise_message(BL_USAGE, "the latest read gave no change"));
}

static PyObject *stream_stop(PyObject *object, PyObject *Py_UNUSED(arguments))
{
    stream *self = (stream *)object;
    if (self->changes)
        bl_changes_stop(self->changes);
    Py_RETURN_NONE;
}

/* A running method frees the handles when it returns. Waits for one on another thread. */
static PyObject *stream_close(PyObject *object, PyObject *Py_UNUSED(arguments))
{
    stream *self = (stream *)object;
    self->closed = true;
    if (self->changes)
        bl_changes_stop(self->changes);
    while (self->owner && self->owner != PyThread_get_thread_ident()) {
        PyThreadState *state = PyEval_SaveThread();
        poll(NULL, 0, CLOSE_POLL_MS);
        PyEval_RestoreThread(state);
        if (PyErr_CheckSignals() < 0)
            return NULL;
    }
    if (!self->owner)
        free_handles(self);
    Py_RETURN_NONE;
}

static PyObject *stream_enter(PyObject *object, PyObject *Py_UNUSED(arguments))
{
    return Py_NewRef(object);
}

static PyObject *stream_finished(PyObject *object, void *Py_UNUSED(closure))
{
    stream *self = (stream *)object;
    return PyBool_FromLong(self->finished || self->closed);
}

static PyMethodDef methods[] = {
    {"poll", (PyCFunction)(void (*)(void))stream_poll, METH_VARARGS | METH_KEYWORDS,
     "poll($self, /, timeout=0.0)\n--\n\n"
     "The next change. None after `timeout` seconds without one, and once it has finished."},
    {"commit", stream_commit, METH_NOARGS,
     "commit($self, /)\n--\n\nSave to the state file that every change so far has been processed."},
    {"checkpoint", stream_checkpoint, METH_NOARGS,
     "checkpoint($self, /)\n--\n\n"
     "The checkpoint after every change so far, to store with them. None if more must be read."},
    {"json", stream_json, METH_NOARGS,
     "json($self, /)\n--\n\nThe change that was just returned, as a record of the json format."},
    {"stop", stream_stop, METH_NOARGS,
     "stop($self, /)\n--\n\nEnd the iteration. Safe in a signal handler and from another thread."},
    {"close", stream_close, METH_NOARGS,
     "close($self, /)\n--\n\nDisconnect and unlock the state file. This does not commit."},
    {"__enter__", stream_enter, METH_NOARGS, NULL},
    {"__exit__", stream_close, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"finished", stream_finished, NULL, "Whether no more changes will come.", NULL},
    {0},
};

PyTypeObject bl_py_stream_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "binlane.Stream",
    .tp_doc = "An iterator of changes and a context manager, from stream() or read().",
    .tp_basicsize = sizeof(stream),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = stream_dealloc,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = stream_next,
    .tp_methods = methods,
    .tp_getset = properties,
};

static bool configure(bl_config *config, PyObject *settings)
{
    for (Py_ssize_t i = 0; i < PyList_Size(settings); i++) {
        const char *name;
        const char *value;
        bl_error err;
        if (!PyArg_ParseTuple(PyList_GET_ITEM(settings, i), "yy", &name, &value))
            return false;
        bl_status status = strcmp(name, "config") == 0 ? bl_config_load(config, value, &err)
                                                       : bl_config_set(config, name, value, &err);
        if (status != BL_OK)
            return bl_py_raise(&err);
    }
    return !PyErr_Occurred();
}

/* `checkpoint->buf` is NULL unless the caller stores the checkpoint. */
static bool start(stream *self, bl_config *config, const Py_buffer *checkpoint)
{
    bl_error err;
    self->has_origin = bl_config_is_on(config, "origin");
    bl_py_call_attach(&self->call, config);
    bl_py_call_release(&self->call);
    bl_status status = checkpoint->buf
                           ? bl_changes_open_at(config, checkpoint->buf, (size_t)checkpoint->len,
                                                &self->changes, &err)
                           : bl_changes_open(config, &self->changes, &err);
    return bl_py_call_finish(&self->call) && (status == BL_OK || bl_py_raise(&err));
}

static PyObject *open_stream(PyObject *settings, const Py_buffer *checkpoint)
{
    stream *self = (stream *)PyType_GenericAlloc(&bl_py_stream_type, 0);
    if (!self)
        return NULL;
    bl_config *config = bl_config_new();
    self->converter = bl_py_converter_new();
    if (!config || !self->converter)
        PyErr_NoMemory();
    if (PyErr_Occurred() || !configure(config, settings) || !start(self, config, checkpoint))
        Py_CLEAR(self);
    bl_config_free(config);
    return (PyObject *)self;
}

PyObject *bl_py_open(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *settings = NULL;
    Py_buffer checkpoint;
    if (!PyArg_ParseTuple(arguments, "Oz*", &settings, &checkpoint))
        return NULL;
    PyObject *result = open_stream(settings, &checkpoint);
    PyBuffer_Release(&checkpoint);
    return result;
}
