"""Event manifests, read without dscope: a value for every field, C that fires them, and D that
reads them back."""

import random
import re
import uuid
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass

from .stage import CHECKOUT

EVERY_TYPE = CHECKOUT / "tests/e2e/programs/every_type.man"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
RECORD = 11  # the argument that points to all fields
# The width, and whether there is a sign.
INTEGERS = {
    "Int8": (8, True), "Int16": (16, True), "Int32": (32, True), "Int64": (64, True),
    "UInt8": (8, False), "UInt16": (16, False), "UInt32": (32, False), "UInt64": (64, False),
    "HexInt32": (32, False), "HexInt64": (64, False), "FILETIME": (64, False),
}
ELEMENT_TYPES = {
    **{kind: f"{'' if signed else 'u'}int{bits}_t" for kind, (bits, signed) in INTEGERS.items()},
    "Boolean": "int32_t", "Float": "float", "Double": "double", "Pointer": "const void *",
    "AnsiString": "const char *", "UnicodeString": "const uint16_t *", "Binary": "const uint8_t *",
    "GUID": "struct dscope_guid",
}
# Those of the manifests here that C, C++ or D keep for themselves.
RESERVED = {"class", "string", "this", "errno", "size_t"}


@dataclass
class Value:
    """A field. `items` has one element unless `is_array`; that of a struct is a list of Values."""

    name: str
    kind: str
    is_array: bool
    length: int | None
    items: list


@dataclass
class Event:
    provider: str
    name: str
    template: str | None
    values: list[Value]


def identifier(text):
    name = "_".join(re.findall("[A-Za-z0-9]+", text))
    return name + "_" * (name in RESERVED)


def fields_of(element):
    return [child for child in element if child.tag.endswith(("}data", "}struct"))]


def invent_item(kind, length, dice):
    if kind in INTEGERS:
        bits, signed = INTEGERS[kind]
        # With the top bit set, a wrong width or sign changes the value.
        return (1 << bits - 1 | dice.getrandbits(bits - 1) | 1) - (signed << bits)
    alphabet = "abcdefghijklmnopqrstuvwxyz" + "é€ж" * 3 * (kind == "UnicodeString")
    text = "".join(dice.choices(alphabet, k=8 if length is None else length))
    return {
        "Boolean": dice.getrandbits(1),
        "Pointer": dice.getrandbits(64),
        "Float": -dice.getrandbits(20) / 8,
        "Double": dice.getrandbits(50) / 8,
        "GUID": uuid.UUID(int=dice.getrandbits(128)),
        "Binary": dice.randbytes(length or 0),
        "AnsiString": text,
        "UnicodeString": text + "😀" * (length is None),  # a surrogate pair
    }[kind]


def invent_values(parent, sizes, dice):
    """`sizes` has the values so far of the fields that a count or a length can name."""
    named = {element.get(size) for element in parent.iter() for size in ("count", "length")}
    sizes, values = dict(sizes), []
    for field in fields_of(parent):
        name, kind = field.get("name"), field.get("inType", ":struct").split(":")[1]
        count, length = (text and (int(text) if text.isdigit() else sizes[text])
                         for text in (field.get("count"), field.get("length")))
        if name in named:
            items = [sizes.setdefault(name, dice.randint(2, 4))]
        elif kind == "struct":
            items = [invent_values(field, sizes, dice) for _ in range(count or 1)]
        else:
            items = [invent_item(kind, length, dice) for _ in range(count or 1)]
        values.append(Value(identifier(name), kind, count is not None, length, items))
    return values


def read_events(path):
    """A manifest's events in its order, each with the same values at every call."""
    dice, events = random.Random(0), []
    for provider in ElementTree.parse(path).iterfind(".//{*}provider"):
        templates = {each.get("tid"): each for each in provider.iterfind(".//{*}template")}
        for event in provider.iterfind("{*}events/{*}event"):
            tid = event.get("template")
            events.append(Event(identifier(provider.get("name")), identifier(event.get("symbol")),
                                tid and identifier(tid),
                                invent_values(templates[tid], {}, dice) if tid else []))
    return events


def providers_of(events):
    return list(dict.fromkeys(event.provider for event in events))


def braces(items):
    return "{ " + ", ".join(map(str, items)) + " }"


def c_item(event, value, item):
    if value.kind == "struct":
        return braces(f".{member.name} = {c_value(event, member)}" for member in item)
    if value.kind == "GUID":
        return braces([*item.fields[:3], braces(item.bytes[8:])])
    if value.kind == "Binary":
        return f"(const uint8_t[]){braces(item)}"
    if value.kind.endswith("String"):
        # Text that has a length is not terminated there.
        text = item + ("" if value.length is None else "beyond")
        return f'"{text}"' if value.kind == "AnsiString" else f'u"{text}"'
    if value.kind == "Pointer":
        return f"(const void *){item}u"
    return f"{item}u" if item >= 1 << 63 else str(item)


def c_value(event, value):
    items = [c_item(event, value, item) for item in value.items]
    if value.kind == "struct":
        return (f"(struct {event.provider}_{event.template}_{value.name}_item const[])"
                + braces(items))
    if value.is_array or value.kind == "GUID":
        return f"({ELEMENT_TYPES[value.kind]} const[]){braces(items)}"
    return items[0]


def firing_program(events):
    """C11 that fires each event once. Given an argument, it also names those that are enabled."""
    lines = ["#include <stdio.h>", *(f'#include "{name}.h"' for name in providers_of(events)),
             "int main(int argc, char **argv)", "{", "(void)argv;"]
    for event in events:
        stem = f"{event.provider}_{event.name}"
        arguments = ", ".join(c_value(event, value) for value in event.values)
        lines += [f'if (argc > 1 && {stem}_enabled()) puts("{event.name}");',
                  f"{stem}_fire({arguments});"]
    return "\n".join([*lines, "}", ""])


def item_readings(value, item, place):
    if value.kind == "struct":
        for member in item:
            yield from readings(member, f"({place}).{member.name}")
    elif value.kind == "Binary":
        yield from (("%d", f"{place}[{i}]", byte) for i, byte in enumerate(item))
    elif value.kind == "GUID":
        yield "%s", f"copyinguid(&{place})", item
    elif value.kind.endswith("String"):
        routine = "copyinstr" if value.kind == "AnsiString" else "copyinwstr"
        yield "%s", f"{routine}({place}{f', {value.length}' if value.length else ''})", item
    elif value.kind in ("Float", "Double"):
        yield "%.3f", place, f"{item:.3f}"
    elif value.kind == "Pointer":
        yield "%p", place, f"{item:x}"
    else:
        yield "%d", place, item


def readings(value, place):
    """A conversion, a D expression and what they must print, for each part of a field."""
    is_indirect = value.is_array or value.kind in ("struct", "GUID")
    for i, item in enumerate(value.items):
        yield from item_readings(value, item, f"{place}[{i}]" if is_indirect else place)


def event_readings(event):
    for i, value in enumerate(event.values):
        yield from readings(value, f"args[{RECORD}]->{value.name}")
        if i < RECORD:
            yield from readings(value, f"args[{i}]")
        if i < RECORD and value.kind in INTEGERS and not value.is_array:
            yield "%x", f"arg{i}", f"{value.items[0] % 2 ** 64:x}"


def reading_script(events):
    """D that prints all there is of each event, and the lines that it must print."""
    script, expected = [], []
    for event in events:
        script.append(f'{event.provider}$target:::{event.name} {{ printf("%s\\n", probename);')
        expected.append(event.name)
        for conversion, expression, text in event_readings(event):
            script.append(f'printf("{expression} {conversion}\\n", {expression});')
            expected.append(f"{expression} {text}")
        script.append("}")
    return "\n".join(script), expected
