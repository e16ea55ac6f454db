"""Ends while a daemon thread is in C, where it goes on calling HIP through and after finalisation."""
import ctypes
import os
import sys
import threading

hip = ctypes.CDLL(os.environ["HIP_LIBRARY"])
native = ctypes.CDLL(sys.argv[1])
assert hip.hipDeviceSynchronize() == 0


def spin():
    native.call_until_exit(hip.hipDeviceSynchronize)


threading.Thread(target=spin, daemon=True).start()
native.wait_for_calls()
