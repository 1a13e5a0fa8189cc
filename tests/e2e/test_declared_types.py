"""args[] and -lv, with the types that a program declares in .note.dscope."""

import os
import re
from pathlib import Path

import pytest

from support.attach import attach, collect, start_target
from support.sandbox import command_line

PARCEL_SIZE = 'post*:::sent { printf("%d\\n", args[0]->size); }'
POST_D = "struct parcel { long size; }; provider post { probe sent(struct parcel *, int); };"


@pytest.fixture
def shop(build):
    return build("typed.c")


@pytest.fixture
def library(build):
    return build("typed_library.c", "gcc -O2 -shared -fPIC", name="libpost.so")


@pytest.fixture
def second_version(build):
    return build("typed_library.c", "gcc -O2 -shared -fPIC -DSECOND_VERSION")


def linked(build, library, *flags):
    return build("typed.c", link=["-Wl,--no-as-needed", f"-L{library.parent}", "-lpost", *flags])


def refusal(box, script, *command):
    result = box.dscope("-x", "errtags", "-Z", "-n", script, "-c", command_line(command))
    assert result.status == 1
    return result.stderr


def test_values(box, shop):
    script = """
        shop$target:::scalars {
            printf("%d %d %x %d %d", args[0], args[1], args[2], args[3] > 0, args[4]);
            printf(" %d %d\\n", sizeof(args[0]), sizeof(args[1]));
        }
        shop$target:::numbers { this->x = args[0]; printf("%g %g\\n", this->x, args[1]); }
        shop$target:::texts {
            printf("%s %s %d\\n", stringof(args[0]), args[1], args[1] == "pear");
        }
        shop$target:a.out::order-placed {
            printf("%s %g\\n", stringof(args[1]->Items[1].Name), args[1]->Next->Items->Weight);
        }
        shop$target:::self { printf("%x %d %d\\n", args[0], args[1] > 0, args[2] == args[3]); }
        shop*:::undeclared, shop*:::order-placed { printf("%d %d\\n", args[0], sizeof(args[0])); }
    """
    assert box.trace(script, [shop]).lines == [
        "-1 65535 fffffffd 1 5 1 2", "2.5 -0.75", "apple pear 1", "pear 0.5", "7 8", "fffe 1 1",
        "-4 8"]


def test_listing(box, shop):
    listing = box.output(box.stage.dscope, "-lv", "-n", "shop$target:::", "-c", shop)
    types = {name: re.findall(r"args\[\d+\]: (.*)", rest) for name, rest in
             re.findall(r"shop\d+ +typed +\S+ (\S+)\n(.*?Argument Types\n.*?\n\n)", listing, re.S)}
    assert types == {
        "scalars": ["int8_t", "uint16_t", "int", "uint64_t", "enum color"],
        "numbers": ["double", "float"],
        "texts": ["char *", "string"],
        "order-placed": ["int", "struct order *"],
        "swapped": ["summary_t *", "long"],
        "item": ["item_t *"],
        "self": ["handle_t", "big_t", "ns::Box<int, 2> *", "secret_t *", "struct hidden *",
                 "void (*)(int)"],
        "named": ["real_t", "char *"],
        "opaque": ["void *"],
        "undeclared": [],
        "bare": []}


def test_script_may_use_the_names_of_a_note(box, shop):
    script = """
        this struct order *order;
        self item_t *item;
        translator summary_t < item_t *I > { name = stringof(I->Name); };
        shop$target:::scalars /args[4] == GREEN/ { RED = 9; printf("green %d\\n", RED); }
        shop$target:::order-placed { this->order = args[1]; printf("%d\\n", this->order->Count); }
        shop$target:::swapped { printf("%s %d\\n", args[0]->name, args[1]); }
        shop$target:::item { self->item = args[0]; printf("%g\\n", ((item_t *)arg0)->Weight); }
    """
    assert box.trace(script, [shop]).lines == ["green 9", "2", "pear 8", "0.5"]


def test_names_of_the_script_come_first(box, shop):
    script = """
        typedef char item_t;
        struct order { char other; };
        struct hidden { int count; };
        typedef struct { int count; } secret_t;
        BEGIN { Count = 3; GREEN = (Count) - 1; }
        shop$target:::order-placed { printf("%d %d %d\\n", args[1]->Count, sizeof(item_t), GREEN); }
        shop$target:::self { printf("%d %d\\n", args[3]->count, args[4]->count); }
    """
    assert box.trace(script, [shop]).lines == ["2 1 2", "2 2"]


@pytest.mark.parametrize("script, message", [
    ("shop$target:::bare { trace(args[0]); }", "D_ARGS_IDX"),
    ("shop$target:::texts, shop$target:::item { trace(args[0]); }", "D_ARGS_MULTI"),
    ("shop$target:::order-placed, shop$target:::self { trace(args[1]); }", "D_ARGS_MULTI"),
    ("shop$target:::item, shop$target:::opaque { trace(args[0]); }", "D_ARGS_MULTI"),
    ("shop$target:::item { trace(args[0]->Nmae); }", "did you mean 'Name'"),
    ("BEGIN { trace(sizeof(struct twice)); }", "declare struct twice in more than one way"),
    (PARCEL_SIZE, "cast arg0, or give the provider's .d file with -s or #include")])
def test_errors(box, shop, script, message):
    assert message in refusal(box, script, shop)


@pytest.mark.parametrize("way", ["runpath", "rpath", "LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_library_of_a_command(box, build, shop, library, way):
    relative = f"-Wl,-rpath,$ORIGIN/../{library.parent.name}"
    program, env = {
        "runpath": lambda: (linked(build, library, relative, "-Wl,--enable-new-dtags"), {}),
        "rpath": lambda: (linked(build, library, relative, "-Wl,--disable-new-dtags"), {}),
        "LD_LIBRARY_PATH": lambda: (linked(build, library), {way: f"/none:{library.parent}"}),
        "LD_PRELOAD": lambda: (shop, {way: str(library)})}[way]()
    assert box.trace(PARCEL_SIZE, [program], env=env).lines == ["42"]


@pytest.mark.parametrize("line", ["{shop}", "/usr/bin/env typed"])
def test_interpreter_of_a_command_on_the_path(box, shop, line):
    box.write("run-me", f"#!{line.format(shop=shop)}\n", 0o755)
    trace = box.trace('shop*:::item { printf("%g\\n", args[0]->Weight); }', ["run-me"],
                      flags=["-Z"], env={"PATH": f"/none:{box.directory}:{shop.parent}:/usr/bin"})
    assert trace.lines == ["0.5"]


@pytest.mark.parametrize("way", ["-p", "description", "parent"])
def test_running_process_with_a_module_in_a_memfd(box, shop, library, way):
    command = [shop, library, "wait"]
    target = start_target(box, *(["sh", "-c", command_line(command) + "; exit"]
                                 if way == "parent" else command))
    if way == "description":
        tracer = attach(box, PARCEL_SIZE.replace("*", str(target.pid)))
    else:
        tracer = attach(box, PARCEL_SIZE, target.pid)
    held = [os.path.realpath(link) for link in Path(f"/proc/{tracer.pid}/fd").iterdir()]
    assert not [path for path in held if "late.so" in path]
    target.close_input()
    assert collect(tracer).lines == ["42"]


def test_late_module_with_its_provider_file(box, shop, library):
    trace = box.trace(PARCEL_SIZE, [shop, library], flags=["-Z", "-s", box.write("post.d", POST_D)])
    assert trace.lines == ["42"]


def test_late_module_gives_integers_but_no_double(box, shop, library):
    script = ('post*:::sent { printf("%d %d\\n", args[1], *(long *)args[0]); }\n'
              'post*:::sent { printf("%d\\n", args[2]); }')
    trace = box.trace(script, [shop, library], flags=["-Z"], messages=True)
    assert trace.lines == ["-1 42"]
    assert "the clause on line 2 does not run at post:::sent" in trace.stderr
    assert "its args[2] is double, and the script was compiled for int64_t" in trace.stderr


@pytest.mark.parametrize("source", ["note", "script"])
def test_late_module_that_disagrees(box, shop, library, second_version, source):
    script = PARCEL_SIZE + 'post*:::sent { printf("%d\\n", args[1]); }'
    trace = box.trace(script if source == "note" else POST_D + script, [shop, second_version],
                      env={"LD_PRELOAD": str(library)}, messages=True)
    assert trace.lines == ["42", "-1", "-1"]
    assert "its args[0] is another struct parcel *" in trace.stderr


@pytest.mark.parametrize("text", ["#pragma D option destructive", "BEGIN { exit(3); }",
                                  "inline int x = 1;", "int x;", "typedef int t[$1];"])
def test_note_with_more_than_types_is_ignored(box, build, text):
    program = build("typed.c", f"gcc '-DEXTRA_NOTE=\"{text}\"'")
    trace = box.trace('shop$target:::item { printf("%g\\n", args[0]->Weight); }', [program],
                      messages=True)
    assert trace.lines == ["0.5"]
    assert "a note of argument types in typed is ignored: line 1: " in trace.stderr
    assert "is ignored" in refusal(box, PARCEL_SIZE, program)


def test_block_of_the_script_explains_a_type_that_the_note_only_names(box, shop):
    script = ('provider shop { probe named(double, unsigned char *); };'
              'shop$target:::named { printf("%g %c\\n", args[0], *args[1]); }')
    assert box.trace(script, [shop]).lines == ["1.5 a"]
