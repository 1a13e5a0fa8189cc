"""The proc provider: the order, the context, the arguments and the counts of its probes."""

import errno
import signal

import pytest

from support.attach import attach, collect, start_target

ROUNDS = 200
THREADS = 4
WHO = 'pid != $target ? "child" : tid == pid ? "main" : "thread"'
STORY = f"""proc::: {{ printf("%s %s %s\\n", {WHO}, execname, probename); }}
            pid*:a.out:mark:entry {{ printf("%s mark %d\\n", {WHO}, arg0); }}"""
COUNTS = "proc::: { @[probename] = count(); }"


@pytest.fixture(params=["-c", "-p"])
def play(request, box, build):
    """Traces a scene of life.c, as a command and as a running process."""
    life = build("life.c")

    def as_command(script, scene):
        return box.trace(script, [life, scene], compare=False)

    def attached(script, scene):
        target = start_target(box, life, "wait", scene)
        tracer = attach(box, script.replace("$target", str(target.pid)), target.pid)
        target.close_input()
        result = target.wait()
        assert result.status == 0
        trace = collect(tracer)
        trace.stdout = result.stdout.removeprefix("ready\n")
        return trace

    return as_command if request.param == "-c" else attached


def test_a_child_from_fork_to_exit(play):
    assert play(STORY, "spawn").lines == [
        "main mark 1", "main life lwp-create", "main life create",
        "child life start", "child life lwp-start",
        "child mark 2", "child life exec", "child life exec-failure",
        "child mark 3", "child life exec", "child true exec-success",
        "child true lwp-exit", "child true exit",
        "main mark 4", "main life lwp-exit", "main life exit"]


def test_a_thread_from_start_to_exit(play):
    assert play(STORY, "thread").lines == [
        "main life lwp-create", "thread life lwp-start", "thread mark 2", "thread life lwp-exit",
        "main life lwp-exit", "main life exit"]


def test_exec_in_a_thread_ends_the_others_and_keeps_its_variables(play):
    trace = play(STORY + """proc:::exec { self->path = copyinstr(arg0); }
                            proc:::exec-success { printf("%s\\n", self->path); }""",
                 "exec-in-thread")
    assert trace.lines == [
        "main life lwp-create", "thread life lwp-start", "thread mark 2", "thread life exec",
        "main life lwp-exit", "main true exec-success", "/bin/true",
        "main true lwp-exit", "main true exit"]


def test_exec_lies_within_its_system_call(play):
    trace = play("""syscall::execve:entry { self->began = timestamp; printf("entry\\n"); }
                    proc:::exec { printf("%s\\n", copyinstr(arg0)); }
                    proc:::exec-failure { printf("failure %d\\n", arg0); }
                    syscall::execve:return {
                        printf("return %d %d\\n", errno, timestamp - self->began < 1ULL << 40);
                    }""", "spawn")
    assert trace.lines == ["entry", "/no/such/program", f"failure {errno.ENOENT}",
                           f"return {errno.ENOENT} 1", "entry", "/bin/true"]


def test_creation_names_the_newborn(play):
    trace = play("""proc:::create { parent[arg0] = pid; }
                    proc:::lwp-create { owner[arg0] = arg1; }
                    proc:::start { @[probename, parent[pid] == $target] = count(); }
                    proc:::lwp-start { @[probename, owner[tid] == pid] = count(); }""", "crowd")
    assert trace.totals == {"start 1": ROUNDS, "lwp-start 1": 2 * ROUNDS + THREADS}


def test_counts_are_exact_while_threads_fork_and_exec(play):
    born = 2 * ROUNDS + THREADS
    assert play(COUNTS, "crowd").totals == {
        "create": ROUNDS, "start": ROUNDS, "exit": ROUNDS + 1,
        "exec": 2 * ROUNDS, "exec-failure": ROUNDS, "exec-success": ROUNDS,
        "lwp-create": born, "lwp-start": born, "lwp-exit": born + 1}


def test_a_child_that_is_killed_at_once_still_starts_and_exits(play):
    assert play(COUNTS, "kill-newborns").totals == {
        "create": ROUNDS, "start": ROUNDS, "exit": ROUNDS + 1,
        "lwp-create": ROUNDS, "lwp-start": ROUNDS, "lwp-exit": ROUNDS + 1}


def test_signals_that_are_caught_or_fatal_are_handled(play):
    trace = play("""pid$target:a.out:mark:entry { self->handler = arg0; }
                    proc:::signal-handle /arg2/ {
                        this->info = (int *)copyin(arg1, 20);
                        printf("caught %d %d %d %d\\n", arg0, arg2 == self->handler,
                               this->info[0], this->info[4] == pid);
                    }
                    pid$target:a.out:on_signal:entry { printf("handler\\n"); }
                    proc:::signal-handle /!arg2/ { printf("fatal %d %d\\n", arg0, arg1); }""",
                 "signals")
    assert trace.lines == [f"caught {signal.SIGUSR1:d} 1 {signal.SIGUSR1:d} 1", "handler",
                           f"fatal {signal.SIGTERM:d} 0"]


def test_signals_that_interrupt_clauses_fire_once(play):
    trace = play("""pid$target:a.out:mark:entry { @[0] = count(); }
                    proc:::signal-handle { @[arg0] = count(); }""", "hail")
    assert trace.totals == {"0": int(trace.stdout), f"{signal.SIGUSR1:d}": ROUNDS // 2,
                            f"{signal.SIGRTMIN:d}": ROUNDS // 2}


def test_a_child_that_is_not_followed_is_only_created(box, build):
    trace = box.trace(COUNTS, [build("life.c"), "spawn"], flags=["-x", "follow=off"])
    assert trace.totals == {"create": 1, "lwp-create": 1, "lwp-exit": 1, "exit": 1}


def test_typed_arguments(play):
    trace = play("""proc:::lwp-create { self->ids = args[0]->pr_lwpid + args[1]->pr_pid; }
                    proc:::create { printf("%d %d %s\\n", self->ids == 2 * args[0]->pr_pid,
                                           args[0]->pr_ppid == pid, args[0]->pr_fname); }
                    proc:::exec { printf("%s\\n", args[0]); }
                    proc:::exec-failure { printf("%d\\n", args[0] == ENOENT); }
                    proc:::exit { printf("%d\\n", args[0] == CLD_EXITED); }""", "spawn")
    assert trace.lines == ["1 1 life", "/no/such/program", "1", "/bin/true", "1", "1"]


def test_typed_arguments_of_a_signal(play):
    trace = play("""proc:::signal-handle /args[0] == SIGUSR1/ {
                        printf("%d %d\\n", args[1]->si_signo, args[1]->si_pid == pid);
                    }""", "signals")
    assert trace.lines == [f"{signal.SIGUSR1:d} 1"]
