"""deep_stacks.py LIBRARY STEP COUNT: runs deep_stacks.hip under 40 Python frames."""

import ctypes
import sys


def descend(frames):
    if frames > 1:
        descend(frames - 1)
    else:
        ctypes.CDLL(sys.argv[1]).run(sys.argv[2].encode(), ctypes.c_long(int(sys.argv[3])))


descend(39)  # the module is a frame too
