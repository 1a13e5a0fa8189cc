"""tick-N."""

import pytest


@pytest.mark.parametrize("rate", ["100", "100hz", "10ms", "10msec", "10000us", "10000000ns"])
def test_ticks_never_come_early(box, rate):
    result = box.dscope("-qn", f"""
        BEGIN {{ start = timestamp; }}
        tick-{rate} {{ printf("%s %d\\n", probename, ++ticks); }}
        tick-{rate} /ticks == 5/ {{ printf("%d\\n", timestamp - start >= 40000000); exit(0); }}""")
    assert result.stdout.splitlines() == [f"tick-{rate} {n}" for n in range(1, 6)] + ["1", ""]


def test_two_rates(box):
    result = box.dscope("-qn", """tick-1h { printf("slow"); }
                                  tick-1ms /++ticks == 20/ { printf("fast"); exit(0); }""")
    assert (result.status, result.stdout) == (0, "fast\n")


@pytest.mark.parametrize("name", ["tick-0", "tick-5parsecs", "tick-"])
def test_bad_rate(box, name):
    result = box.dscope("-n", name)
    assert result.status == 1
    assert name in result.stderr


def test_tick_sees_what_the_command_did(box, build):
    tracer = box.start_trace("""
        service*:::request { @ = count(); requests++; }
        tick-5ms /requests == 1000/ { printa("%@d\\n", @); exit(0); }
    """, [build("service.c")])
    assert box.finish_trace(tracer).lines == ["1000"]
