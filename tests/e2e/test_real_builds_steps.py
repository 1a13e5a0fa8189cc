"""The header and object steps of projects that are too big to build whole.

The commands are cut from each project's own configure script and makefiles. One small program,
fire.c, stands in for the project's objects.
"""

import re

import pytest

from support.builds import SourceTree

pytestmark = pytest.mark.builds

# Literals are const here, so that a header whose sed script missed a `char *` does not compile.
COMPILE = "gcc -std=c99 -O2 -Wall -Wextra -pedantic -Wwrite-strings -Wredundant-decls -Werror"


class Steps(SourceTree):
    """Only the named files of a package."""

    def __init__(self, box, package, *files):
        super().__init__(box, package, "--occurrence", *(f"*/{name}" for name in files))
        self.box = box

    def excerpt(self, file, pattern):
        found = re.search(pattern, self.box.read(file), re.MULTILINE | re.DOTALL)
        assert found, f"{file} has nothing like {pattern}"
        return found[0] + "\n"

    def rules(self, file, *targets):
        return "".join(self.excerpt(file, rf"^{re.escape(target)}:.*?\n$") for target in targets)

    def shell(self, script, directory=".", **variables):
        return self.run("sh", "-c", script, directory=directory, env=variables)

    def follow(self, rules, *goals, directory=".", **variables):
        makefile = self.root / self.box.write("steps.mk", rules)
        self.make("-f", makefile, *goals, *(f"{name}={value}" for name, value in variables.items()),
                  directory=directory)

    def compile_caller(self, provider_file, header, prefix, sample):
        """Makes fire.o, which fires the sample, and then every declared probe with zeros."""
        declarations = self.run("gcc", "-E", "-P", "-xc", provider_file)
        probes = dict(re.findall(r"\bprobe\s+(\w+)\s*\((.*?)\)", declarations, re.DOTALL))
        self.probe_names = [name.replace("__", "-") for name in probes]
        lines = [f'#include "{header}"', "int main(void)", "{", f"{prefix}{sample};"]
        for name, parameters in probes.items():
            macro = prefix + name.replace("__", "_").upper()
            zeros = ", ".join("0" for parameter in parameters.split(",") if parameter.strip())
            lines.append(f"if ({macro}_ENABLED()) {{ {macro}({zeros}); }}")
        self.box.write("fire.c", "\n".join([*lines, "return 0;", "}", ""]))
        self.run(*COMPILE.split(), "-c", "fire.c")

    def trace_caller(self, probe, action, *objects):
        """Links fire.o, checks that every probe fires, and returns what the sample printed."""
        self.run("gcc", "-Wl,--fatal-warnings", "-o", "fire", "fire.o", *objects)
        self.assert_probes_are_ours("fire")
        provider, name = probe.split(":::")
        sample, *names = self.box.trace(rf"""
            int sampled;
            {provider}$target::: /sampled/ {{ printf("%s\n", probename); }}
            {provider}$target:::{name} /!sampled/ {{ {action}; printf("\n"); sampled = 1; }}
            """, ["./fire"]).lines
        assert names == self.probe_names
        return sample


def test_cpython(box):
    steps = Steps(box, "python3.11", "configure", "Makefile.pre.in", "Include/pydtrace.d")
    check = steps.excerpt("configure", r"echo 'BEGIN\{\}'.*?ac_cv_dtrace_link=yes")
    assert steps.shell(check + "echo $ac_cv_dtrace_link", DTRACE="dtrace") == "yes\n"

    rules = steps.rules("Makefile.pre.in", "Include/pydtrace_probes.h", "Python/pydtrace.o")
    variables = dict(DTRACE="dtrace", srcdir=".", MKDIR_P="mkdir -p", DTRACE_DEPS="fire.o")
    steps.follow(rules, "Include/pydtrace_probes.h", **variables)
    steps.compile_caller("Include/pydtrace.d", "Include/pydtrace_probes.h", "PyDTrace_",
                         'FUNCTION_ENTRY("app.py", "serve", -7)')
    steps.run("mkdir", "Python")
    steps.follow(rules, "Python/pydtrace.o", **variables)
    assert steps.trace_caller(
        "python:::function-entry", 'printf("%s %d", copyinstr(arg1), args[2])',
        "Python/pydtrace.o") == "serve -7"


def test_ruby(box):
    steps = Steps(box, "ruby3.1", "configure", "template/Makefile.in", "probes.d", "vm_opts.h")
    checks = [steps.excerpt("configure", start + r".*?rm -f conftest\.co ")
              for start in (r'echo "provider conftest\{', "rb_cv_prog_dtrace_g=no$")]
    answers = steps.shell(
        "".join(["ac_fn_c_try_compile() { gcc -c conftest.c; }; touch confdefs.h\n", *checks,
                 "echo $rb_cv_dtrace_available $rb_cv_prog_dtrace_g"]),
        DTRACE="dtrace", DTRACE_OPT="-xnolibs", ac_ext="c", ac_objext="o")
    # The second would be "rebuild" if -G had changed its input.
    assert answers == "yes(-xnolibs) yes\n"

    rules = ".SUFFIXES: .d .h\n" + steps.rules("template/Makefile.in", ".d.h", "probes.$(OBJEXT)")
    steps.follow(rules, "probes.h", "probes.o", DTRACE="dtrace -xnolibs", srcdir=".", OBJEXT="o",
                 INCFLAGS="-I. -I.ext/include/x86_64-linux -I./include", ECHO="echo")
    steps.compile_caller("probes.d", "probes.h", "RUBY_DTRACE_",
                         'ARRAY_CREATE(1L << 40, "a.rb", 7)')
    assert "insn" not in steps.probe_names
    assert steps.trace_caller(
        "ruby:::array-create", 'printf("%d %s", args[0], copyinstr(arg1))',
        "probes.o") == f"{1 << 40} a.rb"


def test_postgresql(box):
    backend = "src/backend"
    steps = Steps(box, "postgresql-15", *(f"{backend}/{name}" for name in (
        "Makefile", "common.mk", "utils/Makefile", "utils/probes.d")))
    steps.follow(steps.excerpt(f"{backend}/utils/Makefile", r"^probes\.h: probes\.d.*?^endif"),
                 "probes.h", directory=f"{backend}/utils", DTRACE="dtrace", enable_dtrace="yes")
    steps.compile_caller(f"{backend}/utils/probes.d", f"{backend}/utils/probes.h",
                         "TRACE_POSTGRESQL_", 'LWLOCK_ACQUIRE("WALWrite", -2)')
    steps.follow(steps.excerpt(f"{backend}/common.mk", "^expand_subsys = .*?$")
                 + steps.rules(f"{backend}/Makefile", "utils/probes.o"),
                 "utils/probes.o", directory=backend, DTRACE="dtrace", SUBDIROBJS="../../fire.o")
    assert steps.trace_caller(
        "postgresql:::lwlock-acquire", 'printf("%s %d", copyinstr(arg0), args[1])',
        f"{backend}/utils/probes.o") == "WALWrite -2"


def test_php(box):
    steps = Steps(box, "php8.2", "configure", "Zend/zend_dtrace.d")
    # This part of configure writes the rules.
    writer = steps.excerpt("configure", r'(?<=HAVE_SYS_SDT_H 1" >>confdefs.h).*?HAVE_DTRACE.*?$')
    steps.shell(writer, abs_srcdir=steps.root, host_alias="x86_64-pc-linux-gnu", SED="sed")
    rules = box.read("Makefile.objects")
    variables = dict(SED="sed", CFLAGS_CLEAN="-g -O2 -fvisibility=hidden",
                     PHP_DTRACE_OBJS="fire.lo")
    steps.follow(rules, "Zend/zend_dtrace_gen.h", **variables)
    # Nothing makes PHP's strings const.
    steps.compile_caller("Zend/zend_dtrace.d", "Zend/zend_dtrace_gen.h", "DTRACE_",
                         'EXECUTE_ENTRY((char *)"index.php", -7)')
    steps.follow(rules, "Zend/zend_dtrace.d.lo", **variables)
    # The rule hides a failure of -G, and says 'none' here.
    assert box.read("Zend/zend_dtrace.d.lo").splitlines()[1:] == [
        "pic_object='.libs/zend_dtrace.d.o'", "non_pic_object='zend_dtrace.d.o'"]
    for made in ("Zend/zend_dtrace.d.o", "Zend/.libs/zend_dtrace.d.o"):
        assert steps.trace_caller(
            "php:::execute-entry", 'printf("%s %d", copyinstr(arg0), args[1])',
            made) == "index.php -7"


def test_perl(box):
    steps = Steps(box, "perl", "Configure", "Makefile.SH", "perldtrace.d")
    steps.run("mkdir", "UU")
    answers = steps.shell(
        steps.excerpt("Configure", "^: Probe whether dtrace builds an object.*?^esac"),
        directory="UU", usedtrace="define", define="define", undef="undef", dtrace="dtrace",
        cat="cat", cc="gcc", rm_try="rm -f")
    assert answers == "Your dtrace accepts -xnolibs\nYour dtrace builds an object file\n"

    objects = {f"DTRACE_{name.upper()}_O": f"dtrace_{name}.o"
               for name in ("mini", "perllib", "main")}
    rules = steps.rules("Makefile.SH", "$(DTRACE_H)", *(f"$({name})" for name in objects))
    variables = dict(
        objects, DTRACE="dtrace -xnolibs", DTRACE_H="perldtrace.h", RMS="rm -f", OBJ_EXT=".o",
        miniperl_objs_nodt="fire.o", miniperl_dtrace_objs="mpdtrace/fire.o",
        perllib_objs_nodt="fire.o", perllib_dtrace_objs="libpdtrace/fire.o",
        perlmain_dtrace_objs="maindtrace/perlmain.o")
    steps.follow(rules, "perldtrace.h", **variables)
    steps.compile_caller("perldtrace.d", "perldtrace.h", "PERL_",
                         'SUB_ENTRY("serve", "app.pl", -7, "main")')
    # Like the real one, it has no probe.
    steps.run("gcc", "-c", "-xc", "/dev/null", "-o", "perlmain.o")
    steps.follow(rules, *objects.values(), **variables)
    assert steps.trace_caller(
        "perl:::sub-entry", 'printf("%s %d", copyinstr(arg3), args[2])',
        *objects.values()) == "main -7"


def test_tcl(box):
    steps = Steps(box, "tcl8.6", "unix/Makefile.in", *(f"generic/{name}" for name in (
        "tclDTrace.d", "tcl.h", "tclDecls.h", "tclPlatDecls.h")))
    rules = (steps.excerpt("unix/Makefile.in", "^DTRACE_OBJ = .*?$")
             + steps.excerpt("unix/Makefile.in", "^DTRACE_HDR = .*?^DTRACE_SRC = .*?$")
             + steps.rules("unix/Makefile.in", "$(DTRACE_HDR)", "$(DTRACE_OBJ)"))
    variables = dict(DTRACE="dtrace", GENERIC_DIR="generic", TCL_OBJS="fire.o")
    steps.follow(rules, "tclDTrace.h", **variables)
    # The provider file repeats types and constants of tcl.h, and the two must not clash.
    box.write("both.h", '#include "generic/tcl.h"\n#include "tclDTrace.h"\n')
    steps.compile_caller("generic/tclDTrace.d", "both.h", "TCL_",
                         'CMD_RESULT("open", TCL_ERROR, "denied", (&(Tcl_Obj){ .length = 6 }))')
    steps.follow(rules, "tclDTrace.o", **variables)
    assert steps.trace_caller(
        "tcl:::cmd-result", 'printf("%d %s %d", args[1], copyinstr(arg2), args[3]->length)',
        "tclDTrace.o") == "1 denied 6"
