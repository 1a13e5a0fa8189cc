"""The actor runtime of examples/: its process probes, and tags that follow its requests."""

from collections import Counter

import pytest

from support import CHECKOUT
from support.sandbox import parse_totals

EXAMPLE = CHECKOUT / "examples/actors"
STEPS = ["routing", "storing", "writing", "finished"]
# Every tagged request is followed by one without a tag, or with another.
REQUESTS = {f"text{number}": ["alice", "", "bob", "carol", ""][number % 5] for number in range(200)}


@pytest.fixture
def actors(build):
    program = build(EXAMPLE / "main.c", f"gcc -O2 -Wall -Wextra -Werror -I{CHECKOUT}/include",
                    name="actors", link=[EXAMPLE / "runtime.c"])
    return [program, *(f"{user}:{text}" if user else text for text, user in REQUESTS.items())]


def test_a_tag_follows_two_hops_a_spawn_and_an_exit_signal_and_no_other_message(box, actors):
    trace = box.trace('syscall::write:entry { printf("[%s] %s", utag, copyinstr(arg1, arg2)); }',
                      actors, compare=False)
    assert sorted(trace.lines) == sorted(
        f"[{user}] {step} {text}" for text, user in REQUESTS.items() for step in STEPS)
    assert sorted(trace.stdout.splitlines()) == sorted(box.output(*actors).splitlines())


def test_the_process_probes(box, actors):
    trace = box.trace("""
        actors$target:::process-spawn, actors$target:::process-exit {
            printf("%s [%s] %s %s\\n", probename, utag, copyinstr(arg0), copyinstr(arg1));
        }
        actors$target:::process-exit_signal {
            printf("signal [%s] %s %s %s\\n", utag, copyinstr(arg0), copyinstr(arg1),
                   copyinstr(arg2));
        }
        actors$target:::process-unscheduled { printf("off [%s] %s\\n", utag, copyinstr(arg0)); }
    """, actors, compare=False)
    store, router, client = "<0.1.0>", "<0.2.0>", "<0.3.0>"
    expected = [f"process-spawn [] {store} store", f"process-spawn [] {router} router",
                f"process-spawn [] {client} client", f"process-exit [] {client} normal",
                *(f"off [] {actor}" for actor in (store, router, client))]
    for number, (text, user) in enumerate(REQUESTS.items(), 4):
        writer = f"<0.{number}.0>"
        expected += [f"process-spawn [{user}] {writer} writer",
                     f"process-exit [{user}] {writer} {text}",
                     f"signal [{user}] {writer} {store} {text}",
                     *(f"off [{user}] {actor}" for actor in (router, store, writer, store))]
    assert Counter(trace.lines) == Counter(expected)


def test_the_script_charges_writes_to_the_requests_that_caused_them(box, actors):
    trace = box.trace((EXAMPLE / "requests.d").read_text(), actors, compare=False)
    written = Counter()
    for text, user in REQUESTS.items():
        written[user] += sum(len(f"{step} {text}\n") for step in STEPS)
    assert parse_totals(trace.text.partition("and for none\n")[2]) == written
    assert written.total() == len(trace.stdout)
