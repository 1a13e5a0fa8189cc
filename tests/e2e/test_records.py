"""Records arrive whole, all of them, in time order."""

import pytest


@pytest.mark.parametrize("threads", [2, 8, 64])
def test_time_order_across_threads(box, build, threads):
    trace = box.trace('pid$target::step:entry { printf("%d %d %d\\n", arg0, timestamp, tid); }',
                      [build("relay.c"), str(threads), "5000"])
    steps, times, tids = zip(*(map(int, line.split()) for line in trace.lines))
    assert steps == tuple(range(5000))
    assert list(times) == sorted(times)
    assert len(set(tids)) == threads


def test_time_order_of_racing_threads(box, build):
    trace = box.trace('pid$target::fib:entry { printf("%d\\n", timestamp); }',
                      [build("fib.c", "gcc"), "20", "8"])
    times = list(map(int, trace.lines))
    assert len(times) == 8 * 21891
    assert times == sorted(times)


def test_full_ring_makes_the_command_wait(box, build):
    trace = box.trace('pid$target::step:entry { printf("%d %s\\n", arg0, probefunc); }',
                      [build("relay.c"), "1", "100000"], flags=["-x", "bufsize=16k"])
    assert trace.lines == [f"{number} step" for number in range(100000)]


def test_common_conversions_print_alike_by_the_short_way_and_the_long(box, build):
    # An action that is not a printf sends its whole record the long way.
    calls = """this->n = (arg0 % 2 ? -1 : 1) * (arg0 << arg0 % 64);
        this->s = substr("abcdefghijklmnopqrstuvwxyz", arg0 % 27);
        printf("%d %i %u %x|%hhd %hu %hx %d|", this->n, (int)this->n, (short)this->n, this->n,
               this->n, this->n, this->n, (uint64_t)this->n);
        printf("a literal of more than two steps' length, 100%% of it");
        printf("%9d|%-9d|%6x|%12s|%-12s|%s|%6s %s\\n", this->n, this->n, arg0, this->s, this->s,
               this->s, probefunc, probename);"""
    short, long = (box.trace(f"pid$target::step:entry {{ {calls} {more} }}",
                             [build("relay.c"), "2", "5000"]).lines for more in ("", 'trace("");'))
    assert short == long
    assert len(short) == 5000
    assert short[3] == ("-24 -24 65512 ffffffffffffffe8|-24 65512 ffe8 18446744073709551592|"
                        "a literal of more than two steps' length, 100% of it"
                        "      -24|-24      |     3|" + "defghijklmnopqrstuvwxyz|" * 3 +
                        "  step entry")


def test_begin_is_first_and_end_is_last(box):
    trace = box.trace("""END { printf("END\\n"); }
                         syscall::exit_group:entry { printf("exit\\n"); @["left"] = count(); }
                         BEGIN { printf("BEGIN\\n"); }""", ["true"])
    assert trace.text == f"BEGIN\nexit\nEND\n\n  {'left':50} {1:16}\n"


def test_output_appears_while_the_command_runs(box, build):
    tracer = box.start(box.stage.dscope, "-c", build("service.c"),
                       "-qn", 'service*:::request /arg0 == 999/ { trace("seen"); }')
    tracer.wait_for_output("seen")
    tracer.close_input()
    assert tracer.wait().stdout.count("seen") == 2
