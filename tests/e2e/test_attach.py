"""Attaching to running programs and leaving them as they were."""

import pytest

from support.attach import assert_clean, attach, changed_code, detach, dscope_mappings, start_target

HEAVY = """pid$target::serve:, syscall::: { @[probefunc, probename] = count(); }
           service*:::request { @["request", copyinstr(arg1)] = count(); }"""


@pytest.mark.parametrize("threads", [0, 4], ids=["idle", "busy"])
def test_detach_leaves_nothing(box, build, threads):
    service = start_target(box, build("service.c"), str(threads))
    tracer = attach(box, HEAVY, service.pid)
    assert str(build("service.c")) in changed_code(service.pid)
    assert dscope_mappings(service.pid)
    detach(tracer)
    assert_clean(service.pid)
    service.close_input()
    assert service.wait().stdout == f"ready {service.pid}\nfinished\n"
