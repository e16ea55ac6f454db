"""pool.py START_METHOD: workers that load HIP through ctypes. Each prints "<pid> <allocations>"."""
import ctypes
import multiprocessing
import os
import subprocess
import sys


def allocate(count):
    hip = ctypes.CDLL(os.environ["HIP_LIBRARY"])
    for _ in range(count):
        assert hip.hipMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(64)) == 0
    os.write(1, f"{os.getpid()} {count}\n".encode())


if __name__ == "__main__":
    if sys.argv[1] == "child":
        allocate(3)
        sys.exit()
    context = multiprocessing.get_context(sys.argv[1])
    workers = [context.Process(target=allocate, args=(count,)) for count in (10, 20)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    allocate(5)
    subprocess.run([sys.executable, __file__, "child"], check=True)
