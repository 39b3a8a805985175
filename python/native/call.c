/* What happens during a call into the library: waits, signals and log lines. */
#include "native.h"

#include <time.h>

/* Longer than a stream's own wait slices: an exception between slices leaves the stream usable. */
#define FIRST_SIGNAL_CHECK_SECONDS 0.5
#define FIRST_SIGNAL_CHECK_WAITS 5 /* count waits too: time also passes while suspended */
#define SIGNAL_CHECK_SECONDS 0.05

static PyObject *logger;

bool bl_py_calls_start(void)
{
    PyObject *get_logger = bl_py_import("logging", "getLogger");
    logger = get_logger ? PyObject_CallFunction(get_logger, "s", "binlane") : NULL;
    Py_XDECREF(get_logger);
    return logger != NULL;
}

double bl_py_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void keep_exception(bl_py_call *call)
{
    if (call->exception[0])
        PyErr_WriteUnraisable(logger);
    else
        PyErr_Fetch(&call->exception[0], &call->exception[1], &call->exception[2]);
}

static const char *method_for(bl_log_level level)
{
    switch (level) {
    case BL_LOG_ERROR:
        return "error";
    case BL_LOG_WARNING:
        return "warning";
    case BL_LOG_INFO:
        return "info";
    default:
        return "debug";
    }
}

static void log_line(void *user, bl_log_level level, const char *message)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(logger, method_for(level), "N", bl_py_text(message));
    if (!result)
        keep_exception(user);
    Py_XDECREF(result);
    PyGILState_Release(state);
}

void bl_py_call_release(bl_py_call *call)
{
    if (call->released)
        return;
    call->waits = 0;
    call->check_signals_at = bl_py_clock() + FIRST_SIGNAL_CHECK_SECONDS;
    call->released = PyEval_SaveThread();
}

static bool before_wait(void *user)
{
    bl_py_call *call = user;
    bl_py_call_release(call);
    if (!call->abandoned && ++call->waits > FIRST_SIGNAL_CHECK_WAITS &&
        bl_py_clock() >= call->check_signals_at) {
        PyEval_RestoreThread(call->released);
        if (PyErr_CheckSignals() < 0)
            keep_exception(call);
        call->abandoned = call->exception[0] != NULL;
        call->released = PyEval_SaveThread();
        call->check_signals_at = bl_py_clock() + SIGNAL_CHECK_SECONDS;
    }
    return !call->abandoned;
}

void bl_py_call_attach(bl_py_call *call, bl_config *config)
{
    bl_config_set_log(config, log_line, call);
    bl_config_set_wait(config, before_wait, call);
}

bool bl_py_call_finish(bl_py_call *call)
{
    if (call->released)
        PyEval_RestoreThread(call->released);
    call->released = NULL;
    if (!call->exception[0])
        return true;
    PyErr_Restore(call->exception[0], call->exception[1], call->exception[2]);
    memset(call->exception, 0, sizeof call->exception);
    return false;
}
