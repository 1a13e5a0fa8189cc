"""The distribution's Ruby."""

import re

from support import CHECKOUT
from support.oracles import function_addresses, gdb_call_counts, mapped_library

# Called up to a few thousand times, and equally often in every run.
STEADY_FUNCTIONS = ["ruby_options", "rb_inspect", "rb_define_class", "rb_define_class_under",
                    "rb_define_module", "rb_define_method", "rb_define_singleton_method",
                    "rb_define_const", "rb_define_alloc_func", "rb_include_module"]


def test_call_counts_equal_gdbs(box):
    command = ["ruby", box.write("t.rb", 'p "a"\n')]
    expected = gdb_call_counts(box, STEADY_FUNCTIONS, command)
    assert list(expected) == STEADY_FUNCTIONS
    totals = box.trace("pid$target:*ruby*::entry, pid$target:*ruby*::return "
                       "{ @[probefunc, probename] = count(); }", command, messages=True).totals
    for name in ("entry", "return"):
        assert {function: totals[f"{function} {name}"] for function in expected} == expected


def test_every_function_is_probed(box):
    command = ["ruby", "-e", "p 1"]
    functions = function_addresses(box, mapped_library(box, "/usr/bin/ruby", "libruby"), "-D")
    assert len(functions) > 1500
    probed = {probe[2] for probe in box.list_probes("pid$target:libruby*::entry", command)}
    assert {functions[name] for name in probed & functions.keys()} == set(functions.values())
    # A site that could not be patched would be reported on stderr.
    assert box.trace("pid$target:libruby*::entry { @ = count(); }", command).totals[""] > 10000


def test_static_probes(box):
    program = box.write("t.rb", "class Thing; end\n1000.times { Thing.new.frozen? }\np 1\n")
    trace = box.trace("""
        ruby$target:::object-create /copyinstr(arg1) == "t.rb"/
        { @[probename, copyinstr(arg0), arg2] = count(); }
        ruby$target:::cmethod-entry /copyinstr(arg2) == "t.rb" && copyinstr(arg1) == "new"/
        { @[probename, copyinstr(arg0), arg3] = count(); }
    """, ["ruby", "--disable-gems", program])
    assert trace.totals == {"object-create Thing 2": 1000, "cmethod-entry Class 2": 1000}


def test_demo(box):
    script, program = ((CHECKOUT / "examples" / name).read_text()
                       for name in ("ruby_calls.d", "anagrams.rb"))
    trace = box.trace(script, ["ruby", box.write("anagrams.rb", program)])
    for row in (r"Object +signature +\d+", r"String +chars +\d+",
                r"string-create +line 5 +\d+", r"libruby\S+ +rb_ary_join +\d+",
                r"libc\.so\.6 +malloc +\d+", r"openat +errno 2 +\d+", r"\d+ \|@+ +\d+ *"):
        assert re.search(rf"^ +{row}$", trace.text, flags=re.M), row
