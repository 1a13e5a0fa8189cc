"""Tracing a self-checking program again and again while it runs."""

from .attach import assert_clean, attach, descriptors, detach, start_target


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
    # Runtimes open descriptors of their own as they go.
    assert_clean(target.pid, descriptors(target.pid))
    target.close_input()
    result = target.wait()
    assert (result.status, result.stderr) == (0, "")
