"""Tracing a self-checking program again and again while it runs."""

from .attach import attach, changed_code, detach, dscope_mappings, start_target


def trace_repeatedly(box, command, script, *, until, firings, rounds, messages=False):
    """Each round lasts for some firings of the probe `until`. The program must say that it is
    ready, and end well when its input does."""
    target = start_target(box, *command)
    for _ in range(rounds):
        tracer = attach(box, f'{script}\n{until} /++seen == {firings}/ {{ printf("seen\\n"); }}',
                        target.pid)
        try:
            tracer.wait_for_output("seen")
        finally:
            assert target.stderr == ""
        detach(tracer, messages=messages)
    # Not assert_clean: these programs start threads and open descriptors as they go.
    assert changed_code(target.pid) == []
    assert dscope_mappings(target.pid) == []
    target.close_input()
    result = target.wait()
    assert (result.status, result.stderr) == (0, "")
