"""The coarse types of value that the search tells apart. An expression's category decides which edits suit it."""

from enum import Enum


class Category(str, Enum):
    TENSOR = "tensor"  # a tensor of floats, with any number of axes
    IDS = "ids"  # a tensor of integers or booleans, with an axis at least
    ARRAY = "array"  # an array without gradients, whatever it holds
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    STR = "str"
    LIST = "list"  # or a tuple, a set, a range or an iterator
    DICT = "dict"
    CODE = "code"  # a module, a class or a function
    OTHER = "other"
    UNKNOWN = "unknown"  # the expression raised, or was never reached


# Short names, for the tables of edits.
TENSOR = Category.TENSOR
IDS = Category.IDS
ARRAY = Category.ARRAY
BOOL = Category.BOOL
INT = Category.INT
FLOAT = Category.FLOAT
STR = Category.STR
LIST = Category.LIST
DICT = Category.DICT
CODE = Category.CODE
OTHER = Category.OTHER
UNKNOWN = Category.UNKNOWN

ANY_ARRAY = (TENSOR, ARRAY, IDS)
REAL_ARRAY = (TENSOR, ARRAY)
REAL = (*REAL_ARRAY, FLOAT)
SIZED = (*ANY_ARRAY, LIST, DICT)
