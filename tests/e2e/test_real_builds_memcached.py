"""memcached, built with dscope as its dtrace."""

import socket

import pytest

from support import wait_until
from support.attach import attach, detach
from support.builds import SourceTree
from support.process import TIMEOUT

pytestmark = pytest.mark.builds

KEYS = 100
SCRIPT = r"""
    memcached$target:::command-set, memcached$target:::command-get
    { printf("%s %s %d\n", probename, copyinstr(arg1, args[2]), args[3]); }"""


def connect(path):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(TIMEOUT)
    wait_until(lambda: client.connect_ex(str(path)) == 0, "memcached to listen")
    return client


def test_memcached_builds_and_its_probes_fire(box):
    tree = SourceTree(box, "memcached")
    # It adds -Werror -pedantic itself, and would look for dtrace in /usr/sbin first.
    tree.run("./configure", "--enable-dtrace", "--disable-docs", "--disable-extstore",
             "--disable-dependency-tracking", "CFLAGS=-O2", f"DTRACE={tree.dtrace}")
    tree.make("memcached_dtrace.h")
    tree.make("memcached")
    tree.assert_probes_are_ours("memcached")

    server = box.start("./memcached", "--unix-socket=socket", "--threads=2")
    with connect(box.directory / "socket") as client, client.makefile("r", newline="") as replies:
        def ask(request, reply):
            client.sendall(request.encode())
            assert replies.read(len(reply)) == reply

        ask("get early\r\n", "END\r\n")
        tracer = attach(box, SCRIPT, server.pid)
        expected = []
        for size in range(KEYS):
            key, value = f"key{size}", "v" * size + "\r\n"
            ask(f"set {key} 0 0 {size}\r\n{value}", "STORED\r\n")
            ask(f"get {key} absent\r\n", f"VALUE {key} 0 {size}\r\n{value}END\r\n")
            expected += [f"command-set {key} {len(value)}", f"command-get {key} {len(value)}",
                         "command-get absent -1"]
        assert detach(tracer).lines == expected
        ask("get key1\r\n", "VALUE key1 0 1\r\nv\r\nEND\r\n")
