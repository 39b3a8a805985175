/* A column's value as a Python object. */
#include "native.h"

#include <datetime.h>
#include <float.h>

static PyObject *decimal_type;
static PyObject *geometry_type;
static PyObject *parse_json_diff;

bool bl_py_values_start(void)
{
    PyDateTime_IMPORT;
    return PyDateTimeAPI && (decimal_type = bl_py_import("decimal", "Decimal")) &&
           (geometry_type = bl_py_import("binlane._types", "Geometry")) &&
           (parse_json_diff = bl_py_import("binlane._types", "parse_json_diff"));
}

/* A FLOAT that was given 0.1 reads as 0.1, and not as 0.10000000149011612. */
static PyObject *shortest_float(float number)
{
    double shortest = number;
    for (int digits = isnormal(number) ? FLT_DIG : 1; digits <= FLT_DECIMAL_DIG; digits++) {
        char *text = PyOS_double_to_string(number, 'g', digits, 0, NULL);
        if (!text)
            return NULL;
        shortest = PyOS_string_to_double(text, NULL, NULL);
        PyMem_Free(text);
        if ((float)shortest == number)
            break;
    }
    return PyErr_Occurred() ? NULL : PyFloat_FromDouble(shortest);
}

static uint32_t little_endian(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static PyObject *make_vector(const uint8_t *bytes, Py_ssize_t size)
{
    PyObject *list = PyList_New(size / 4);
    for (Py_ssize_t i = 0; list && i < size / 4; i++) {
        uint32_t bits = little_endian(bytes + 4 * i);
        float number;
        memcpy(&number, &bits, sizeof number);
        PyObject *item = shortest_float(number);
        if (item)
            PyList_SET_ITEM(list, i, item);
        else
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *make_geometry(const uint8_t *bytes, Py_ssize_t size)
{
    /* A NOT NULL column that was added to existing rows holds no bytes at all. */
    if (size < 4)
        return PyObject_CallFunction(geometry_type, "iy", 0, "");
    return PyObject_CallFunction(geometry_type, "Iy#", little_endian(bytes), bytes + 4, size - 4);
}

static PyObject *parse_text(PyObject *parser, const uint8_t *bytes, Py_ssize_t size)
{
    PyObject *text = PyUnicode_FromStringAndSize((const char *)bytes, size);
    PyObject *parsed = text ? PyObject_CallOneArg(parser, text) : NULL;
    Py_XDECREF(text);
    return parsed;
}

static PyObject *from_bytes(const bl_value *value, bl_value_type type)
{
    size_t count = 0;
    const uint8_t *bytes = bl_value_bytes(value, &count);
    Py_ssize_t size = (Py_ssize_t)count;
    switch (type) {
    case BL_VALUE_TEXT:
    case BL_VALUE_JSON:
        return PyUnicode_FromStringAndSize((const char *)bytes, size);
    case BL_VALUE_DECIMAL:
        return parse_text(decimal_type, bytes, size);
    case BL_VALUE_JSON_DIFF:
        return parse_text(parse_json_diff, bytes, size);
    case BL_VALUE_GEOMETRY:
        return make_geometry(bytes, size);
    case BL_VALUE_VECTOR:
        return make_vector(bytes, size);
    default:
        return PyBytes_FromStringAndSize((const char *)bytes, size);
    }
}

static PyObject *make_duration(const bl_time *time)
{
    int sign = time->negative ? -1 : 1;
    int seconds = time->hour * 3600 + time->minute * 60 + time->second;
    return PyDelta_FromDSU(0, sign * seconds, sign * (int)time->microsecond);
}

/* The text of the json format, for a date that is not in the calendar. */
static PyObject *date_as_text(const bl_time *time, bl_value_type type)
{
    if (type == BL_VALUE_DATE)
        return PyUnicode_FromFormat("%04d-%02d-%02d", time->year, time->month, time->day);
    char fraction[16];
    (void)snprintf(fraction, sizeof fraction, ".%06u", (unsigned)time->microsecond);
    fraction[time->fraction_digits > 0 ? 1 + Py_MIN(time->fraction_digits, 6) : 0] = '\0';
    bool utc = type == BL_VALUE_TIMESTAMP;
    return PyUnicode_FromFormat("%04d-%02d-%02d%c%02d:%02d:%02d%s%s", time->year, time->month,
                                time->day, utc ? 'T' : ' ', time->hour, time->minute, time->second,
                                fraction, utc ? "Z" : "");
}

static PyObject *make_date(const bl_time *time, bl_value_type type)
{
    PyObject *zone = type == BL_VALUE_TIMESTAMP ? PyDateTime_TimeZone_UTC : Py_None;
    PyObject *result =
        type == BL_VALUE_DATE
            ? PyDate_FromDate(time->year, time->month, time->day)
            : PyDateTimeAPI->DateTime_FromDateAndTime(
                  time->year, time->month, time->day, time->hour, time->minute, time->second,
                  (int)time->microsecond, zone, PyDateTimeAPI->DateTimeType);
    if (result || !PyErr_ExceptionMatches(PyExc_ValueError))
        return result;
    PyErr_Clear();
    return date_as_text(time, type);
}

PyObject *bl_py_value(const bl_value *value)
{
    bl_value_type type = bl_value_type_of(value);
    switch (type) {
    case BL_VALUE_NULL:
        Py_RETURN_NONE;
    case BL_VALUE_INT:
        return PyLong_FromLongLong(bl_value_int(value));
    case BL_VALUE_UINT:
        return PyLong_FromUnsignedLongLong(bl_value_uint(value));
    case BL_VALUE_FLOAT:
        return shortest_float((float)bl_value_double(value));
    case BL_VALUE_DOUBLE:
        return PyFloat_FromDouble(bl_value_double(value));
    case BL_VALUE_TIME:
        return make_duration(bl_value_time(value));
    case BL_VALUE_DATE:
    case BL_VALUE_DATETIME:
    case BL_VALUE_TIMESTAMP:
        return make_date(bl_value_time(value), type);
    default:
        return from_bytes(value, type);
    }
}
