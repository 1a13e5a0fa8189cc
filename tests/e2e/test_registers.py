"""Registers, flags, the red zone and errno come through a probe untouched."""

import pytest

from support import CHECKOUT
from support.visits import trace_repeatedly

ROUNDS = 2000
SITES = "pid$target::through_*:*r*, state$target:::middle, syscall::getppid:"
COUNT = f"{SITES} {{ @[probefunc, probename] = count(); }}"
# It takes the runtime through its loops, a table that grows, and a system call that fails.
BUSY = f"""{COUNT} {SITES} {{
    self->text[arg0 & 3] = strjoin(probefunc, arg1 + arg2 ? "a" : "b");
    @keys[calls++ % {ROUNDS}] = sum(timestamp > 0 && strlen(self->text[arg0 & 3]) > 0);
    this->text = calls % 20000 == 0 ? copyinstr(8) : "";
}}"""
# These run in the sites' own stubs: the first whole, and of the second the predicate.
INLINE = f"""{SITES} {{ @all = count(); self->time = timestamp;
                       self->mix = (arg0 + arg1) * (arg2 + (arg3 << (id & 7))); }}"""
GUARDED = f"{SITES} /arg0 + pid != arg0/ {{ @all = count(); self->name = probefunc; }}"


@pytest.fixture
def program(build):
    return build("state.c", link=[CHECKOUT / "tests/e2e/programs/state.S"])


@pytest.mark.parametrize("script", [COUNT, BUSY], ids=["count", "busy"])
def test_state_is_kept(box, program, script):
    trace = box.trace(script, [program, str(ROUNDS)], messages=True)
    assert all("invalid address (0x8)" in line for line in trace.stderr.splitlines())
    once = ["through_usdt middle", "getppid entry", "getppid return"] + [
        f"through_{site} {name}" for site in ("usdt", "branch", "pointer", "syscall")
        for name in ("entry", "return")]
    totals = trace.totals
    assert {probe: totals[probe] for probe in once} == dict.fromkeys(once, ROUNDS)
    assert totals["through_return entry"] == totals["through_return return"] == 3 * ROUNDS
    if script == BUSY:
        assert [totals[str(key)] for key in range(ROUNDS)] == [17] * ROUNDS


def test_state_is_kept_by_a_system_calls_own_stub(box, program):
    trace = box.trace("syscall::getppid:entry { @[probefunc] = count(); }", [program, str(ROUNDS)])
    assert trace.totals == {"getppid": ROUNDS}


@pytest.mark.parametrize("script", [INLINE, GUARDED], ids=["inline", "guarded"])
def test_state_is_kept_by_an_inline_stub(box, program, script):
    trace = box.trace(script, [program, str(ROUNDS)])
    assert trace.text.split() == [str(17 * ROUNDS)]


def test_state_is_kept_by_attach_and_detach(box, program):
    trace_repeatedly(box, [program], BUSY, until="state$target:::middle", firings=100, rounds=5,
                     messages=True)
