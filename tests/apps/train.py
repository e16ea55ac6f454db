# The manual's train.py: six steps on the real HIP, each in a roctx range.
import ctypes
import os

hip = ctypes.CDLL(os.environ["HIP_LIBRARY"])
roctx = ctypes.CDLL(os.environ["ROCTX_LIBRARY"])
weights = ctypes.c_void_p()
assert hip.hipMalloc(ctypes.byref(weights), ctypes.c_size_t(4096)) == 0
for step in range(6):
    roctx.roctxRangePushA(b"step")
    assert hip.hipMemset(weights, step, ctypes.c_size_t(4096)) == 0
    assert hip.hipDeviceSynchronize() == 0
    roctx.roctxRangePop()
