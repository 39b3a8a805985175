"""Calls the shared library's public functions, as a C program does."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p

OK, ABSENT, NULL, INT = 0, 0, 1, 2
ERROR_ROOM = 8192
SIGNATURES = {
    "bl_config_new": (c_void_p,),
    "bl_config_load": (c_int, c_void_p, c_char_p, c_void_p),
    "bl_config_set": (c_int, c_void_p, c_char_p, c_char_p, c_void_p),
    "bl_config_free": (None, c_void_p),
    "bl_changes_open": (c_int, c_void_p, POINTER(c_void_p), c_void_p),
    "bl_changes_next": (c_int, c_void_p, c_int, POINTER(c_void_p), c_void_p),
    "bl_changes_free": (None, c_void_p),
    "bl_change_column_count": (c_size_t, c_void_p),
    "bl_change_column_name": (c_char_p, c_void_p, c_size_t),
    "bl_change_column_type": (c_char_p, c_void_p, c_size_t),
    "bl_change_column_is_nullable": (ctypes.c_bool, c_void_p, c_size_t),
    "bl_change_column_old_name": (c_char_p, c_void_p, c_size_t),
    "bl_change_key_count": (c_size_t, c_void_p),
    "bl_change_key_column": (c_size_t, c_void_p, c_size_t),
    "bl_change_before": (c_void_p, c_void_p, c_size_t),
    "bl_change_after": (c_void_p, c_void_p, c_size_t),
    "bl_value_type_of": (c_int, c_void_p),
    "bl_value_int": (ctypes.c_int64, c_void_p),
    "bl_value_bytes": (c_void_p, c_void_p, POINTER(c_size_t)),
}


class Library:
    """Knows integers, text and NULL."""

    def __init__(self, path):
        self.c = ctypes.CDLL(str(path))
        for name, (result, *arguments) in SIGNATURES.items():
            getattr(self.c, name).restype = result
            getattr(self.c, name).argtypes = arguments

    def _value(self, value):
        kind = self.c.bl_value_type_of(value)
        if kind in (NULL, INT):
            return None if kind == NULL else self.c.bl_value_int(value)
        size = c_size_t()
        return ctypes.string_at(self.c.bl_value_bytes(value, byref(size)), size.value).decode()

    def _row(self, change, image):
        values = {
            self.c.bl_change_column_name(change, column).decode(): image(change, column)
            for column in range(self.c.bl_change_column_count(change))
        }
        if not any(values.values()):
            return None
        shown = {name: it for name, it in values.items() if self.c.bl_value_type_of(it) != ABSENT}
        return {name: self._value(it) for name, it in shown.items()}

    def _images(self, change):
        images = (self.c.bl_change_before, self.c.bl_change_after)
        return tuple(self._row(change, image) for image in images)

    def layout(self, change):
        """The key's columns, and each column's type, nullability and old name."""
        c = self.c
        getters = (
            c.bl_change_column_type,
            c.bl_change_column_is_nullable,
            c.bl_change_column_old_name,
        )
        key = [c.bl_change_key_column(change, n) for n in range(c.bl_change_key_count(change))]
        columns = range(c.bl_change_column_count(change))
        return key, [tuple(getter(change, column) for getter in getters) for column in columns]

    def rows(self, config_file, options, view=None):
        """The images of each change, or what `view` gives, up to the end or the first error."""
        error = ctypes.create_string_buffer(ERROR_ROOM)
        config, changes, change = self.c.bl_config_new(), c_void_p(), c_void_p()
        assert self.c.bl_config_load(config, bytes(config_file), error) == OK
        for name, value in options.items():
            assert self.c.bl_config_set(config, name.encode(), str(value).encode(), error) == OK
        assert self.c.bl_changes_open(config, byref(changes), error) == OK
        rows = []
        while self.c.bl_changes_next(changes, -1, byref(change), error) == OK:
            rows.append((view or self._images)(change))
        self.c.bl_changes_free(changes)
        self.c.bl_config_free(config)
        return rows
