"""Writes to the null device from many kinds of places. Each write has a size of its own, and for
each it prints that size and Python's own traceback."""

import asyncio
import contextlib
import json
import os
import signal
import sys
import threading
import traceback

NULL = os.open(os.devnull, os.O_WRONLY)
FIRST_SIZE = 10000
tracebacks = {}


def note(frame):
    size = FIRST_SIZE + len(tracebacks)
    tracebacks[size] = [f"{step.f_code.co_name} ({step.f_code.co_filename}:{line})"
                        for step, line in traceback.walk_stack(frame)]
    return bytes(size)


def mark(*_):
    return os.write(NULL, note(sys._getframe()))


def counted():
    yield mark()
    try:
        yield
    finally:
        mark()


def delegating():
    yield from counted()


def generators():
    list(delegating())
    thrown_into = delegating()
    next(thrown_into)
    next(thrown_into)
    with contextlib.suppress(KeyError):
        thrown_into.throw(KeyError())
    return sum(mark() for _ in range(2)), [mark() for _ in range(2)]


async def napping():
    await asyncio.sleep(0)
    mark()


async def coroutines():
    await napping()
    await asyncio.gather(napping(), napping())


class Special:
    def __init__(self, is_loud):
        if is_loud:
            mark()

    def __getitem__(self, is_loud):
        return is_loud and mark()

    @property
    def value(self):
        return mark()


def warmed_up():
    for turn in range(200):
        Special(turn == 199)[turn == 199]
    return Special(False).value


def through_c():
    sorted([1], key=lambda _: list(map(mark, [1])))


def in_a_handler():
    signal.signal(signal.SIGUSR1, mark)
    signal.raise_signal(signal.SIGUSR1)
    try:
        raise ValueError
    except ValueError:
        mark(
            1,
            mark())


def recurse(depth):
    return recurse(depth - 1) if depth else mark()


def on_threads():
    for _ in range(3):
        thread = threading.Thread(target=through_c)
        thread.start()
        thread.join()


def define_and_call(name, file, padding=""):
    space = {"mark": mark}
    exec(compile(f"def {name}():\n{padding}    mark()\n{name}()", file, "exec"), space)
    space.clear()


def odd_names():
    define_and_call("größe", "café.py")
    define_and_call("函数" * 50, "файл.py")
    define_and_call("𠀀", "🐍 <&>;.py")
    define_and_call("long", "long.py", "    a = 1\n" * 700 + "\n" * 5000)
    define_and_call("backwards", "loop.py", "    for a in (1, 2):\n" + "\n" * 300 + "    ")


def reused_addresses():
    for number in range(20):
        define_and_call(f"function_{number:02}", f"file_{number:02}.py", "\n" * number)


def main():
    class Body:
        mark()

    generators()
    asyncio.run(coroutines())
    warmed_up()
    through_c()
    in_a_handler()
    recurse(300)
    on_threads()
    odd_names()
    reused_addresses()
    print(json.dumps(tracebacks))


if sys.argv[1:] == ["wait"]:
    print("ready", flush=True)
    sys.stdin.readline()
main()
