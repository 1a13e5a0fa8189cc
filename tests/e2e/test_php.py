"""PHP's own probes, and the switch that they need."""

import re
import shutil

import pytest

from support.attach import attach, detach, start_target

CALLS = 21891
EXACT = {"function-entry": CALLS, "function-return": CALLS}
FIB = "<?php function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }\n"
COUNT_FIB = """php$target:::function-entry, php$target:::function-return
               /stringof(args[0]) == "fib"/ { @[probename] = count(); }"""
ADVICE = "start it with USE_ZEND_DTRACE=1"


@pytest.fixture
def fib(box):
    return ["php", "-n", box.write("fib.php", FIB + 'echo fib(20), "\\n";')]


@pytest.mark.parametrize("env", [None, {"USE_ZEND_DTRACE": "0"}])
def test_counts_are_exact_without_the_switch(box, fib, env):
    assert box.trace(COUNT_FIB, fib, env=env).totals == EXACT


def test_behind_a_wrapper_script(box, fib):
    wrapper = box.write("run", '#!/bin/sh\n"$@"\necho done\n', 0o755)
    trace = box.trace(COUNT_FIB.replace("$target", "*"), [f"./{wrapper}", *fib], flags=["-Z"])
    assert trace.totals == EXACT


def test_a_wrapper_that_drops_the_switch_is_noticed(box, fib):
    trace = box.trace(COUNT_FIB, ["env", "-u", "USE_ZEND_DTRACE", *fib], flags=["-Z"],
                      messages=True)
    assert trace.totals == {} and ADVICE in trace.stderr


def test_without_adapters_the_probes_are_the_stock_ones(box, fib):
    assert box.trace(COUNT_FIB, fib, flags=["-xadapters=off"]).totals == {}


def test_probes_that_need_no_switch_leave_the_environment_alone(box):
    program = box.write("t.php", """<?php
        try { throw new DomainException(); } catch (Exception $e) {}
        var_dump(getenv("USE_ZEND_DTRACE"));""")
    trace = box.trace("""
        php$target:::exception-thrown, php$target:::request-*
        { @[probename, basename(stringof(args[0]))] = count(); }
        php$target:::exception-caught { @[probename, copyinstr(arg0 + 24)] = count(); }
    """, ["php", "-n", program])
    assert trace.stdout == "bool(false)\n"
    assert trace.totals == {"exception-thrown DomainException": 1, "request-startup t.php": 1,
                            "exception-caught DomainException": 1, "request-shutdown t.php": 1}


def test_the_error_probe_fires_or_is_explained(box):
    program = box.write("t.php", '<?php trigger_error("oops");')
    trace = box.trace("php$target:::error, pid$target::zend_error_zstr_at:entry "
                      "{ @[probename] = count(); }", ["php", "-n", program], messages=True)
    is_silent = "never fires its error probe" in trace.stderr
    assert trace.totals == ({"entry": 1} if is_silent else {"entry": 1, "error": 1})


def test_deep_recursion_still_works(box):
    program = box.write("deep.php", """<?php
        function down($n) { return $n ? down($n - 1) + 1 : 0; }
        echo down(500000), "\\n", shell_exec("ulimit -s");""")
    trace = box.trace('php$target:::function-entry { @[copyinstr(arg0)] = count(); }',
                      ["php", "-n", program])
    assert trace.totals["down"] == 500001


@pytest.mark.parametrize("is_on", [False, True])
def test_attach(box, is_on):
    # As in php-fpm, the title takes the place of the environment.
    program = box.write("t.php", FIB + """cli_set_process_title(str_repeat("x", 100000));
        echo "ready\\n"; while (fgets(STDIN)) echo fib(20), "\\n";""")
    target = start_target(box, "php", "-n", program, env={"USE_ZEND_DTRACE": str(int(is_on))})
    tracer = attach(box, COUNT_FIB, target.pid)
    target.send_input("\n")
    target.wait_for_output("6765\n")
    trace = detach(tracer, messages=not is_on)
    assert trace.totals == (EXACT if is_on else {})
    assert (ADVICE in trace.stderr) != is_on


def test_a_build_without_probes_gets_a_message(box):
    box.output("objcopy", "--remove-section=.note.stapsdt", shutil.which("php"), "php")
    result = box.dscope("-n", COUNT_FIB, "-c", "./php -n -v")
    assert result.status == 1 and "configured with --enable-dtrace" in result.stderr


def test_arguments_have_types(box):
    def dscope(*arguments):
        return box.dscope(*arguments, "-c", "php -n -v")

    listing = dscope("-lv", "-n", "php$target:::function-entry").stdout
    assert re.findall(r"args\[\d\]: (.*)", listing) == ["char *", "char *", "int", "char *",
                                                        "char *"]
    assert "out of range" in dscope("-n", "php$target:::error { trace(args[3]); }").stderr
    assert "do not agree" in dscope("-n", "php$target:::*-entry { trace(args[1]); }").stderr
