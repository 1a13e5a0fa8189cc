"""The built-in variables that describe a process, against what the process itself is told."""

import os
import re
import signal
import subprocess

import pytest

from support.attach import assert_clean, attach, detach, start_target, supervisor_of
from support.hardening import hardened, needs_root
from support.namespace import AS_ROOT, OWN_PIDS, require_namespaces
from support.sandbox import command_line

HERE = "pid*:identity*:here:entry"
IDS = """printf("%d %d %d %d %d %d %d %d %d\\n", curpsinfo->pr_pid, curlwpsinfo->pr_lwpid, ppid,
    curpsinfo->pr_pgid, curpsinfo->pr_sid, uid, curpsinfo->pr_euid, gid, curpsinfo->pr_egid);"""


@pytest.fixture
def identity(build):
    return lambda steps: [build("identity.c"), *steps.split()]


@pytest.mark.parametrize("steps", ["show thread fork show setsid show exec show thread", "orphan"])
def test_ids(box, identity, steps):
    trace = box.trace(f"{HERE} {{ {IDS} }}", identity(steps), compare=False)
    assert trace.lines and trace.lines == trace.stdout.splitlines()


@needs_root
def test_ids_after_setuid(box, identity):
    command = command_line(identity("show setuid show thread fork show"))
    output = box.directory / "root.out"
    result = subprocess.run([box.stage.dscope, "-qo", output, "-n", f"{HERE} {{ {IDS} }}",
                             "-c", command], capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count(" 11 12 21 22\n") == 3
    assert output.read_text().strip() == result.stdout.strip()


def test_ids_at_a_proc_probe(box, identity):
    trace = box.trace(f"proc:::exit /pid != $target/ {{ {IDS} }}", identity("fork setsid show"),
                      compare=False)
    assert trace.lines and trace.lines == trace.stdout.splitlines()


def test_ids_are_the_tracers_in_another_namespace(box, identity):
    require_namespaces(box)
    script = f"""proc:::create {{ parent[args[0]->pr_pid] = pid; }}
        {HERE} {{ printf("%d %d %d %d\\n", ppid == parent[pid], uid == $uid, gid == $gid,
                         progenyof($target)); }}"""
    command = [*AS_ROOT, *OWN_PIDS, *identity("show fork show")]
    trace = box.trace(script, command, flags=["-Z"], compare=False)
    assert trace.stdout.startswith("1 1 0 ")
    assert trace.lines == ["1 1 1 1"] * 2


def test_progenyof_ends_with_the_parent(box, identity):
    script = f"""{HERE} {{ printf("%d %d %d %d %d\\n", progenyof(arg0), progenyof(pid),
        progenyof($target), progenyof($pid), progenyof(0)); }}"""
    trace = box.trace(script, identity("orphan"), compare=False)
    assert trace.lines == ["1 1 1 1 0", "0 1 1 1 0"]


def test_names_and_arguments(box, identity):
    command = identity("thread exec show retitle")
    script = f"""{HERE} {{
        printf("%s|%d|%s|%s|%d|%c\\n", curpsinfo->pr_psargs, curpsinfo->pr_argc,
            curpsinfo->pr_fname, curlwpsinfo->pr_name, curpsinfo->pr_nlwp, curlwpsinfo->pr_sname);
        }}
        proc:::exec-success {{
            printf("%s|%s|%s\\n", execargs, copyinstr(((char **)curpsinfo->pr_argv)[1]),
                copyinstr(*(char **)curpsinfo->pr_envp));
        }}"""
    lines = box.trace(script, command, compare=False).lines
    name = os.path.basename(command[0])[:15]
    assert f"{command[0]} thread exec show retitle|5|{name}|worker|2|R" in lines
    assert re.fullmatch(r"again show retitle\|show\|\w+=.*", lines[-3])
    assert lines[-2:] == ["again show retitle|3|exe|exe|1|R", "t" * 20 + "|3|exe|exe|1|R"]


def test_the_tracer_describes_itself(box):
    script = """BEGIN { printf("%s|%s|%s|%d", curpsinfo->pr_psargs, cwd, root,
                               vtimestamp > 0); exit(0); }"""
    arguments = ["-qs", box.write("own.d", script)]
    assert box.output(box.stage.dscope, *arguments) == (
        f"{box.stage.dscope} -qs own.d|{box.directory}|/|1\n")


def test_files(box, identity):
    script = f"""{HERE} {{
        this->file = fds[arg0];
        printf("%s|%s|%s|%d|%d\\n", fds[arg0].fi_pathname, this->file.fi_dirname,
            fds[arg0].fi_name, fds[arg0].fi_offset, fds[arg0].fi_oflags & (O_ACCMODE | O_APPEND));
        }}
        {HERE} /fds[arg0].fi_fs == "proc"/ {{ printf("in %s\\n", fds[arg0].fi_mount); }}"""
    lines = box.trace(script, identity("files")).lines
    here, flags = box.directory, os.O_RDWR | os.O_APPEND
    closed = f"<none>|<none>|<none>|-1|{os.O_ACCMODE | os.O_APPEND}"
    assert re.fullmatch(r"(pipe:\[\d+\])\|<unknown>\|\1\|0\|0", lines.pop(3))
    assert lines == [f"{here}/some file|{here}|some file|5|{flags}",
                     f"{here}/renamed|{here}|renamed|2|{flags}", closed,
                     "/proc/version|/proc|version|0|0", "in /proc", "/|/|/|0|0", closed,
                     "/dev/null|/dev|null|0|0", f"{here}/renamed|{here}|renamed|0|0",
                     f"{here}/renamed (deleted)|{here}|renamed (deleted)|0|0"]


def test_files_of_a_process_with_its_own_root(box, build):
    require_namespaces(box)
    box.output("mkdir", "jail")
    box.output("cp", build("identity.c", "gcc -O2 -static"), "jail/identity")
    script = f"""{HERE} /n++ == 0/ {{ printf("%s %s %s", fds[arg0].fi_pathname, cwd, root); }}"""
    trace = box.trace(script, [*AS_ROOT, "/usr/sbin/chroot", "jail", "/identity", "files"],
                      flags=["-Z"])
    assert trace.text.strip() == f"/some file / {box.directory}/jail"


def test_vtimestamp_is_the_threads_cpu_time(box, identity):
    """The thread reads its CPU clock before each firing, so the readings must interleave. The
    slack is less than one piece of its work, or one sleep."""
    script = f"""inline int slack = 1000000; self uint64_t time, cpu;
        {HERE} /self->time/ {{
            @["early"] = sum(vtimestamp + slack < arg0);
            @["late"] = sum(self->cpu > arg0 + slack);
            @["backwards"] = sum(vtimestamp < self->cpu);
            @["too fast"] = sum(vtimestamp - self->cpu > timestamp - self->time);
            @["checked"] = sum(1);
        }}
        {HERE} {{ self->time = timestamp; self->cpu = vtimestamp; }}
        {HERE} {{ @["unsteady"] = sum(self->cpu != vtimestamp); }}"""
    assert box.trace(script, identity("times")).totals == {
        "early": 0, "late": 0, "backwards": 0, "too fast": 0, "unsteady": 0, "checked": 40040}


def test_vtimestamp_goes_on_at_a_proc_probe(box, identity):
    script = f"""{HERE} {{ self->cpu = arg0; }}
        proc:::lwp-exit {{ @ = sum(self->cpu && vtimestamp >= self->cpu); }}"""
    assert box.trace(script, identity("times")).text.split() == ["2"]


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O0"])
def test_registers_and_caller(box, build, compiler):
    names = "RAX RBX RCX RDX RSI RDI R8 R9 R10 R11 R12 R13 R14 R15".split()
    script = """site$target:::here, syscall::getppid:entry, pid$target::at_function:entry {
            printf("%%x %%x %%x\\n", uregs[R_PC], uregs[R_SP], ucaller);
        }
        pid$target::at_function:return { printf("%%x\\n", ucaller); }
        site$target:::here, syscall::getppid:entry { %s printf("%%x\\n", uregs[R_RFL]); }
        """ % "".join(f'printf("%d ", uregs[R_{name}]);' for name in names)
    trace = box.trace(script, [build("site_registers.c", compiler)], compare=False)
    static, syscall, function = trace.stdout.splitlines()
    filled = "110 101 {} 103 104 105 106 107 108 {} 110 111 112 113 a96"
    assert trace.lines == [static, filled.format(102, 109),
                           syscall, filled.format(int(syscall.split()[0], 16), 0xa96),
                           function, function.split()[2]]


def test_typed_arguments(box):
    script = """proc:::create { printf("child %d %s\\n", args[0]->pr_ppid == pid,
                                       args[0]->pr_fname); }
        proc:::exec /pid != $target/ { printf("exec %s\\n", args[0]); }
        proc:::exec-failure /pid != $target/ { printf("%d\\n", args[0] == ENOENT); }
        proc:::signal-handle /args[0] == SIGUSR1/ {
            printf("%d %d\\n", args[1]->si_code == SI_USER, args[1]->si_pid == pid);
        }
        syscall::kill:entry { printf("kill %d\\n", args[1]); }
        proc:::exit /pid == $target/ { printf("%d\\n", args[0] == CLD_EXITED); }"""
    command = ["sh", "-c", "trap : USR1; /not/there 2>/dev/null; kill -USR1 $$"]
    assert box.trace(script, command).lines == [
        "child 1 sh", "exec /not/there", "1", "kill 10", "1 1", "1"]


def test_typed_arguments_of_a_new_thread(box, identity):
    script = f"""proc:::lwp-create {{ new = args[0]->pr_lwpid; owner = args[1]->pr_pid; }}
        {HERE} {{ printf("%d %d", new == tid, owner == pid); }}"""
    assert box.trace(script, identity("thread"), compare=False).text.strip() == "1 1"


def test_arguments_typed_by_a_provider_block(box, lineage):
    script = """typedef struct { int twice; } view_t;
        translator view_t < long n > { twice = 2 * n; };
        provider lineage { probe step(long n) : (view_t *n, char n, long n); };
        lineage$target:::step {
            @["wrong"] = sum(args[0]->twice != (int)(2 * arg0) || args[2] != arg0);
            @["size"] = sum(sizeof(args[1]));
        }"""
    assert box.trace(script, lineage("3")).totals == {"wrong": 0, "size": 3}


def test_verbose_listing_has_argument_types(box):
    listing = box.output(box.stage.dscope, "-lv", "-n", "proc:::lwp-create, BEGIN")
    assert "\tArgument Types\n\t\targs[0]: lwpsinfo_t *\n\t\targs[1]: psinfo_t *\n\n" in listing
    assert "\tArgument Types\n\t\tNone\n" in listing


def test_an_error_points_into_the_script(box):
    assert "\nBEGIN { trace(-execargs + curpsinfo); }\n" in box.dscope(
        "-en", "BEGIN { trace(-execargs + curpsinfo); }").stderr


def start_asking(box, identity):
    """Returns a target whose threads keep asking the supervisor, and its tracer."""
    target = start_target(box, *identity("busy"))
    tracer = attach(box, f"""
        {HERE} {{ @ = sum(curpsinfo->pr_pid != pid || curpsinfo->pr_sid < 0); }}
        {HERE} /n++ == 1000/ {{ printf("asking\\n"); }}""", target.pid)
    tracer.wait_for_output("asking")
    return target, tracer


def test_detach_from_threads_that_ask(box, identity):
    target, tracer = start_asking(box, identity)
    assert detach(tracer).text.split() == ["asking", "0"]
    assert_clean(target.pid)
    target.close_input()
    assert target.wait().status == 0


def test_threads_that_ask_outlive_the_supervisor(box, identity):
    target, _ = start_asking(box, identity)
    os.kill(supervisor_of(target.pid), signal.SIGKILL)
    target.close_input()
    assert target.wait().status == 0


@pytest.mark.parametrize("value, is_released", [("ppid", True), ("uid + fds[0].fi_offset", False)])
def test_only_a_script_that_needs_a_call_minds_a_filter_on_it(box, build, value, is_released):
    command = [hardened(build), "default=allow", "kill=getppid", "kill=getuid", "kill=lseek",
               "load"]
    trace = box.trace(f"pid$target::serve:entry {{ self->x = {value}; }}", command, messages=True)
    assert ("may kill it for getppid" in trace.stderr) == is_released


@pytest.mark.parametrize("name", ["curthread", "caller", "stackdepth", "ipl"])
def test_kernel_variables_are_refused(box, name):
    result = box.dscope("-en", f"BEGIN {{ trace({name}); }}")
    assert result.status == 1
    assert f"{name} exists only in the kernel" in result.stderr
