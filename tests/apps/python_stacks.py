"""python_stacks.py LIBRARY: calls hipMemset in many ways, and prints traceback's frames for each call.

LIBRARY is python_callbacks.c. A line is JSON: the thread's id, then [function, file, line] for each frame.
"""
import asyncio
import atexit
import contextlib
import ctypes
import functools
import json
import multiprocessing
import os
import runpy
import sys
import threading
import traceback

hip = ctypes.CDLL(os.environ["HIP_LIBRARY"])
hip_with_gil = ctypes.PyDLL(os.environ["HIP_LIBRARY"])
native = ctypes.CDLL(sys.argv[1])
memory = ctypes.c_void_p()
Callback = ctypes.CFUNCTYPE(None)


# Its defaults outlive the modules, which are emptied at the end.
def noted(walk=traceback.walk_stack, frame=sys._getframe, encode=json.JSONEncoder().encode, write=os.write,
          thread=threading.get_native_id, size=ctypes.c_size_t(4)):
    frames = [[at.f_code.co_name, at.f_code.co_filename, line or 0] for at, line in walk(frame(1))]
    write(1, (encode([thread(), frames[::-1]]) + "\n").encode())
    return size


def launch(library=hip):
    assert library.hipMemset(memory, 0, noted()) == 0
    return True


def through_c(function):
    native.call_back(Callback(function))


def plain():
    for _ in range(3):
        launch()
        launch(hip_with_gil)
    max(1,
        launch(),
        launch(
        ))
    [launch() for _ in range(2)]
    {launch() for _ in range(2)}
    list(launch() for _ in range(2))
    sorted([1, 2], key=lambda _: launch())
    try:
        raise ValueError
    except ValueError:
        launch()
    finally:
        launch()


def generators():
    def inner():
        try:
            yield launch()
            yield launch()
        finally:
            launch()

    def outer():
        yield from inner()

    for _ in outer():
        launch()
    list(outer())
    next(inner())
    thrown = outer()
    next(thrown)
    with contextlib.suppress(KeyError):
        thrown.throw(KeyError)


def coroutines():
    async def leaf():
        launch()
        await asyncio.sleep(0)
        through_c(launch)

    async def each():
        yield await leaf()

    async def branch():
        await asyncio.gather(leaf(), leaf())
        async for _ in each():
            launch()

    asyncio.run(branch())


def classes():
    def decorate(function):
        launch()
        return functools.wraps(function)(lambda *arguments: function(*arguments))

    class Layer:
        launch()

        def __init__(self):
            launch()

        @decorate
        def __call__(self):
            launch()

        def __del__(self):
            launch()

    Layer()()
    # Often enough for the interpreter to specialise the call.
    for _ in range(20):
        Layer()


def rare_operators():
    """A profile-guided build has these in another part of the interpreter's loop."""
    def method(*_):
        through_c(launch)
        return ""

    names = "imatmul matmul pos invert delattr delitem ilshift ipow ixor format".split()
    Odd = type("Odd", (), {f"__{name}__": method for name in names})
    for statement in "x @= 1; x @ 1; +x; ~x; del x.a; del x[1:2]; x <<= 1; x **= 1; x ^= 1; f'{x:>2}'".split("; "):
        through_c(lambda: exec(statement, {"x": Odd()}))
    sys.displayhook = method
    through_c(lambda: exec(compile("1", "<input>", "single")))


def names_and_files():
    class Path(str):
        pass

    for name in ["naïve", "шаг", "𠀀"]:
        os.makedirs(name, exist_ok=True)
        with open(f"{name}/{name}.py", "w", encoding="utf-8") as file:
            file.write(f"import __main__\ndef {name}():\n" + "\n" * 300 + f"    __main__.launch()\n{name}()\n")
        sys.path.insert(0, os.path.abspath(name))
        __import__(name)
        exec(compile("launch()", "<code>", "exec").replace(co_name=Path(name), co_filename=Path(f"<{name}>")))
    with open("relative.py", "w") as file:
        file.write("launch()\n")
    runpy.run_path("relative.py", {"launch": launch})


def reused_addresses():
    addresses = []
    for number in range(60):
        # These differ in one thing at a time, at last only in their tables of lines.
        name, file, gap = [(f"f{number}", "<a>", 0), ("f", f"<{number}>", 0), ("f", "<a>", number)][number // 20]
        scope = {"launch": launch}
        exec(compile(f"def {name}():\n" + "\n" * gap + " launch()", file, "exec"), scope)
        addresses.append(id(scope[name].__code__))
        scope.pop(name)()
    assert len(set(addresses)) < len(addresses)


def recursion(depth=150):
    return recursion(depth - 1) if depth else launch()


def callbacks():
    through_c(lambda: through_c(lambda: recursion(3)))


def threads():
    workers = [threading.Thread(target=callbacks) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    for _ in range(2):
        native.on_new_thread(Callback(launch))
    thread = native.set_on_new_thread(hip.hipMemset, memory)
    os.write(1, f"[{thread}, []]\n".encode())


def traced():
    def trace(frame, event, argument):
        if frame.f_code.co_name == "recursion":
            launch()
        return trace

    for install in sys.settrace, sys.setprofile:
        install(trace)
        recursion(1)
        install(None)
    if sys.version_info >= (3, 12):
        watch = sys.monitoring
        watch.use_tool_id(3, "test")
        watch.register_callback(3, watch.events.LINE, lambda *_: launch())
        watch.set_local_events(3, recursion.__code__, watch.events.LINE)
        recursion(1)
        watch.set_local_events(3, recursion.__code__, 0)


def allocate():
    assert hip.hipMalloc(ctypes.byref(memory), ctypes.c_size_t(64)) == 0


def worker():
    allocate()
    callbacks()


class Last:
    """Freed while the interpreter is finalised."""

    def __del__(self, call=hip.hipMemset, memory=memory, noted=noted):
        call(memory, 0, noted())


if __name__ == "__main__":
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=worker)
        child.start()
        child.join()
    allocate()
    for case in (plain, generators, coroutines, classes, rare_operators, names_and_files, reused_addresses,
                 recursion, callbacks, threads, traced):
        case()
    atexit.register(launch)
    sys.last = Last()
