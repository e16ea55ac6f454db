"""idle_pool.py START_METHOD: a Pool whose two workers call HIP, and which ends them with SIGTERM."""
import multiprocessing
import sys
import threading

from pool import allocate


def work(arrived):
    allocate(10)
    arrived.release()
    threading.Event().wait()


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    arrived = context.Semaphore(0)
    with context.Pool(2, work, (arrived,)):
        arrived.acquire()
        arrived.acquire()
