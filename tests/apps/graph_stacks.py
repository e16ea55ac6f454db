"""graph_stacks.py HIP MODULE: captures a kernel from two lines and replays it. Prints the lines of each call."""

import ctypes
import sys
import traceback
from ctypes import byref, c_void_p

hip = ctypes.CDLL(sys.argv[1])
stream, module, kernel, graph, instance = (c_void_p() for _ in range(5))
no_arguments = (c_void_p * 1)()


def lines():
    return [frame.lineno for frame in traceback.extract_stack()[:-1]]


def launch():
    print(lines()) or hip.hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, no_arguments, None)


hip.hipStreamCreate(byref(stream))
hip.hipModuleLoad(byref(module), sys.argv[2].encode())
hip.hipModuleGetFunction(byref(kernel), module, b"odd")
hip.hipStreamBeginCapture(stream, 0)
launch()
launch()
hip.hipStreamEndCapture(stream, byref(graph))
hip.hipGraphInstantiate(byref(instance), graph, None, None, ctypes.c_size_t(0))
print(lines()) or hip.hipGraphLaunch(instance, stream)
sys.exit(hip.hipDeviceSynchronize())
