"""What an adapter's guest must survive, and leave behind. Ruby's stands for all."""

import itertools
import os
import signal

import pytest

from support.attach import (ARMED, assert_clean, attach, descriptors, detach, mappings,
                            start_attach, start_target, supervisor_of)
from support.oracles import mapped_library
from support.process import status_field, wait_until
from support.ruby import (COUNT_FIB, DEBIAN, FIB, FIB_CALLS, FIB_TOTALS, Server, every_ruby,
                          ruby_command)

COUNT_DIGITS = 'ruby*:::cmethod-entry /copyinstr(arg1) == "digits"/ { @c[arg3] = count(); }'
FORK = FIB + """
    Process.wait(fork { fib(20); p TracePoint.stat.values.sum(&:first) })
    p fib(20), $?.success?
"""


def code_size(pid):
    return sum(mapping.end - mapping.start for mapping in mappings(pid)
               if "x" in mapping.permissions)


@every_ruby
def test_many_attaches_to_busy_threads(box, ruby):
    server = Server(box, ruby, """
        def work(n) = n < 2 ? n.abs : work(n - 1) + work(n - 2)
        3.times { Thread.new { loop { work(12) == 144 or abort("wrong"); Thread.pass } } }
        serve
    """)
    known = descriptors(server.pid)
    sizes = set()
    for _ in range(5):
        tracer = attach(box, COUNT_FIB + "ruby*:::function-* /arg3 < 0/ { exit(1); }", server.pid)
        server.evaluate("fib(20)")
        assert detach(tracer).totals == FIB_TOTALS
        sizes.add(code_size(server.pid))
    assert len(sizes) == 1
    assert server.count_hooks() == 0
    assert_clean(server.pid, known)
    server.finish()


@every_ruby
def test_other_probes_while_the_old_hook_is_still_there(box, ruby):
    server = Server(box, ruby)
    for script, totals in [(COUNT_FIB, FIB_TOTALS), (COUNT_DIGITS, {"1": 1})] * 2:
        tracer = attach(box, script, server.pid)
        assert server.evaluate("fib(20).digits; TracePoint.stat.values.sum(&:first)") == "1"
        assert detach(tracer).totals == totals


def test_a_detach_before_the_hook_is_added(box):
    server = Server(box, DEBIAN)
    assert detach(attach(box, COUNT_FIB, server.pid)).totals == {}
    assert server.count_hooks() == 0
    server.finish()


@every_ruby
def test_a_killed_supervisor(box, ruby):
    server = Server(box, ruby)
    known = descriptors(server.pid)
    tracer = attach(box, COUNT_FIB + COUNT_DIGITS, server.pid)
    server.evaluate("fib(20)")
    os.kill(supervisor_of(server.pid), signal.SIGKILL)
    tracer.wait()
    assert server.evaluate("fib(20)") == "6765"
    tracer = attach(box, COUNT_FIB, server.pid)
    server.evaluate("fib(20)")
    assert detach(tracer).totals == FIB_TOTALS
    assert server.count_hooks() == 0
    assert_clean(server.pid, known)
    server.finish()


def test_the_supervisor_dies_during_the_first_attach(box, build):
    fuse = build("fuse.c", "gcc -O2 -shared -fPIC", name="libfuse.so")
    for length in itertools.count(1, 47):
        server = Server(box, DEBIAN, "Thread.new { serve }.join")
        tracer = start_attach(box, COUNT_FIB, server.pid,
                              env={"LD_PRELOAD": fuse, "FUSE_LENGTH": str(length)})
        wait_until(lambda: ARMED in tracer.stdout or tracer.stderr, "the attach")
        os.kill(tracer.pid, signal.SIGINT)
        has_died = "the supervisor process has died" in tracer.wait().stderr
        assert server.evaluate("fib(5)") == "5"
        tracer = attach(box, COUNT_FIB, server.pid)
        server.evaluate("fib(20)")
        assert detach(tracer).totals == FIB_TOTALS
        assert server.count_hooks() == 0
        server.finish()
        if not has_died:
            break
    assert length > 100


def test_a_detach_while_a_handler_runs(box):
    """The handler of ruby_options adds the event hook, and the probe on that stops it."""
    tracer = box.start_trace(COUNT_FIB + """
        pid$target:libruby*:rb_add_event_hook:entry { printf("%d\\n", pid); stop(); exit(0); }
    """, ruby_command(box, DEBIAN, FIB + "p fib(20), TracePoint.stat.values.sum(&:first)"),
        flags=["-w", "-x", "onexit=detach"])
    assert tracer.wait_for_leader() == 0
    pid = int(box.read("trace.out"))
    wait_until(lambda: status_field(pid, "State")[0] == "T", "the stop")
    assert status_field(pid, "TracerPid") == "0"
    os.kill(pid, signal.SIGCONT)
    assert tracer.wait().stdout == "6765\n0\n"


@every_ruby
def test_a_forked_child_is_counted(box, ruby):
    trace = box.trace(COUNT_FIB, ruby_command(box, ruby, FORK), compare=False)
    assert trace.totals == {name: 2 * FIB_CALLS for name in FIB_TOTALS}
    assert trace.stdout == "1\n6765\ntrue\n"


def test_a_child_that_is_not_followed_loses_the_hook(box):
    trace = box.trace(COUNT_FIB, ruby_command(box, DEBIAN, FORK), flags=["-x", "follow=off"])
    assert trace.totals == FIB_TOTALS


@every_ruby
def test_exec_and_spawn(box, ruby):
    trace = box.trace(COUNT_FIB, ruby_command(box, ruby, FIB + f"""
        fib(20)
        again = ["{ruby}", "--disable-gems", $0]
        system(*again, "spawned") && exec(*again, "execed") if ARGV.empty?
        puts ARGV
    """))
    assert trace.stdout == "spawned\nexeced\n"
    assert trace.totals == {name: 3 * FIB_CALLS for name in FIB_TOTALS}


@pytest.mark.parametrize("script, flags", [
    (COUNT_FIB, ["-x", "adapters=off"]), ("ruby*:::gc-mark-begin /0/ {}", [])])
def test_no_guest_unless_it_is_wanted(box, script, flags):
    server = Server(box, DEBIAN)
    size = code_size(server.pid)
    tracer = attach(box, script, server.pid, flags=flags)
    assert server.count_hooks() == 0
    assert detach(tracer).totals == {}
    assert code_size(server.pid) == size


def start_embedder(box, ruby):
    """A program that calls each function of libruby that it is sent, with one argument."""
    return start_target(box, "/usr/bin/python3", "-uc", f"""if True:
        import ctypes, sys
        library = ctypes.CDLL("{mapped_library(box, ruby, "libruby")}", ctypes.RTLD_GLOBAL)
        print("ready")
        for line in sys.stdin:
            name, _, text = line.strip().partition(" ")
            getattr(library, name)(text.encode() or None)
            print(name)
    """)


@every_ruby
def test_attach_before_ruby_has_started(box, ruby):
    target = start_embedder(box, ruby)
    tracer = attach(box, COUNT_FIB, target.pid)
    target.send_input(f"ruby_init\nrb_eval_string {FIB.strip()}; fib(20)\n")
    target.wait_for_output("rb_eval_string")
    assert detach(tracer).totals == FIB_TOTALS


@every_ruby
def test_attach_after_ruby_has_ended(box, ruby):
    target = start_embedder(box, ruby)
    target.send_input("ruby_init\nruby_cleanup\n")
    target.wait_for_output("ruby_cleanup")
    assert detach(attach(box, COUNT_FIB, target.pid)).totals == {}
    target.close_input()
    assert target.wait().status == 0
