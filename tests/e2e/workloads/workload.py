"""Exercises much of CPython and its C modules, and prints only what is the same in every run."""

import asyncio
import bz2
import ctypes
import decimal
import gc
import hashlib
import json
import lzma
import os
import pickle
import re
import signal
import sqlite3
import ssl
import subprocess
import weakref
import zlib
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

TEXT = " ".join(f"word{n * n % 977} {n / 7:.3f}" for n in range(3000))
DATA = TEXT.encode()


def descend(depth):
    try:
        return descend(depth - 1) if depth else 1 // depth
    except ZeroDivisionError as error:
        raise ValueError(depth) from error


def exceptions():
    caught = []
    for depth in [*range(40), 10**6]:
        try:
            descend(depth)
        except (ValueError, RecursionError) as error:
            caught.append(type(error).__name__)
    return len(caught), sorted(set(caught))


def threads():
    def work(n):
        return zlib.crc32(hashlib.sha512(DATA * n).digest()) + sum(i * n for i in range(3000))

    with ThreadPoolExecutor(4) as pool:
        return sum(pool.map(work, range(16)))


def collection():
    class Node:
        pass

    references = []
    for _ in range(3000):
        node = Node()
        node.cycle = node
        references.append(weakref.ref(node))
    gc.collect()
    return sum(reference() is None for reference in references)


def coroutines():
    async def square(n):
        await asyncio.sleep(0)
        return n * n

    async def gather():
        return sum(await asyncio.gather(*map(square, range(50))))

    return asyncio.run(gather())


def expressions():
    return len(re.findall(r"word(\d)\d*\1\b", TEXT)), re.sub(r"\d+\.(\d+)", r"<\1>", TEXT)[-40:]


def cryptography():
    digests = [hashlib.new(name, DATA).hexdigest()[:12]
               for name in ("md5", "sha1", "sha256", "sha3_256", "blake2b")]
    return (digests, hashlib.pbkdf2_hmac("sha256", b"key", b"salt", 200).hex(),
            len(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).get_ciphers()), pow(3, 2**521, 2**607 - 1))


def compression():
    packed = [(module, module.compress(DATA)) for module in (zlib, bz2, lzma)]
    return [(len(data), module.decompress(data) == DATA) for module, data in packed]


def formats():
    value = {"words": TEXT.split()[:500], "root": str(decimal.Decimal(2).sqrt())}
    tree = ElementTree.fromstring("<a>" + "<b c='d'>e</b>" * 200 + "</a>")
    return pickle.loads(pickle.dumps(json.loads(json.dumps(value)))) == value, len(tree)


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table words (word text)")
    connection.executemany("insert into words values (?)", zip(TEXT.split()[:1000]))
    return connection.execute("select count(distinct word), max(word) from words").fetchall()


def callbacks():
    numbers = (ctypes.c_int * 100)(*(n * 37 % 101 for n in range(100)))
    pointer = ctypes.POINTER(ctypes.c_int)
    compare = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(lambda a, b: a[0] - b[0])
    ctypes.CDLL(None).qsort(numbers, len(numbers), ctypes.sizeof(ctypes.c_int), compare)
    return numbers[::10]


def processes():
    received = []
    signal.signal(signal.SIGUSR1, lambda number, frame: received.append(number))
    signal.raise_signal(signal.SIGUSR1)
    with open("words", "w") as file:
        file.write(TEXT.replace(" ", "\n"))
    child = os.fork()
    if child == 0:
        os._exit(len(TEXT) % 100)
    return received, os.waitpid(child, 0)[1], subprocess.check_output(["sort", "words"])[-30:]


for part in (exceptions, threads, collection, coroutines, expressions, cryptography, compression,
             formats, database, callbacks, processes):
    print(part.__name__, part(), flush=True)
print("done")
