/* What both the controller and the stub must know of CPython's objects. */
#pragma once

/* These are the same in every version. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16,
    PYTHON_OBJECT_BODY = 16, /* a float's value, a cell's contents, a method's function */
    PYTHON_BYTES_DATA = 32,
    PYTHON_TYPE_DEALLOCATE = 48,
};

enum { TYPE_BASIC_SIZE = 32, TYPE_ITEM_SIZE = 40, TYPE_FLAGS = 168, TYPE_DICT_OFFSET = 288 };
enum { HAS_INLINE_VALUES = 1 << 2, HAS_MANAGED_DICT = 1 << 4 };
enum { STR_STATE = 32, STR_IS_COMPACT = 1 << 5, STR_IS_ASCII = 1 << 6 };
enum { INT_DIGITS = 24, LIST_ITEMS = 24, BYTEARRAY_START = 40, DICT_KEYS = 32, DICT_VALUES = 40 };
enum { SET_USED = 24, SET_MASK = 32, SET_TABLE = 40 };

/* How much of a value is read. */
#define PYTHON_MOST_DEPTH 6
#define PYTHON_MOST_SHOWN 100
#define PYTHON_LONGEST_TEXT 4096
#define PYTHON_LONGEST_C_TEXT 128
#define PYTHON_MOST_DIGITS 480 /* of 30 bits: about the 4,300 decimal ones at which repr() gives up */

/* The built-in type that an object's type is, or derives from. */
enum python_kind {
    PYTHON_UNREADABLE,
    PYTHON_OTHER,
    PYTHON_NONE,
    PYTHON_BOOL,
    PYTHON_INT,
    PYTHON_FLOAT,
    PYTHON_COMPLEX,
    PYTHON_STR,
    PYTHON_BYTES,
    PYTHON_BYTEARRAY,
    PYTHON_TUPLE,
    PYTHON_LIST,
    PYTHON_DICT,
    PYTHON_SET,
    PYTHON_RANGE,
    PYTHON_TYPE,
    PYTHON_EXCEPTION,
    PYTHON_FUNCTION,
    PYTHON_BUILTIN,
    PYTHON_METHOD,
    PYTHON_MODULE,
    PYTHON_CELL,
    PYTHON_CODE,
    PYTHON_PROPERTY,
    PYTHON_ELLIPSIS,
};
