"""Declared types have the layout that gcc gives the same C."""

import random

import pytest

INTEGERS = {"char": 8, "unsigned char": 8, "short": 16, "unsigned short": 16, "int": 32,
            "unsigned": 32, "long": 64, "unsigned long long": 64}
OTHERS = ["float", "double", "long double", "void *"]
HEADERS = ["stddef.h", "stdint.h", "errno.h", "fcntl.h", "dirent.h", "link.h", "math.h", "netdb.h",
           "netinet/ip.h", "pthread.h", "regex.h", "signal.h", "stdio.h", "stdlib.h", "string.h",
           "sys/epoll.h", "sys/resource.h", "sys/socket.h", "sys/stat.h", "sys/types.h", "time.h",
           "unistd.h"]


def assert_as_in_c(box, declarations, statements, values, flags=()):
    body = "".join(f"{statement};\n" for statement in statements)
    body += "".join(f'printf("{value} %ld\\n", (long)({value}));\n' for value in values)
    box.write("layout.c", f"#include <stddef.h>\n#include <stdio.h>\n{declarations}\n"
                          f"int main(void) {{\n{body}}}\n")
    box.output("gcc", "-w", "-o", "layout", "layout.c")
    script = box.write("layout.d", f"{declarations}\nBEGIN {{\n{body}exit(0); }}\n")
    assert box.output(box.stage.dscope, *flags, "-qs", script) == box.output("./layout") + "\n"


def random_members(rng, smaller):
    """Yields each member's declaration, with its name and whether it is a bit-field."""
    for number in range(rng.randint(1, 7)):
        name = f"m{number}"
        integer = rng.choice(list(INTEGERS))
        if rng.random() < 0.15:
            yield f"{integer} : {rng.randint(0, INTEGERS[integer])};", None, True
        if rng.random() < 0.45:
            yield f"{integer} {name} : {rng.randint(1, INTEGERS[integer])};", name, True
        else:
            base = rng.choice([integer, integer, rng.choice(OTHERS + smaller)])
            yield f"{base} {name}{rng.choice(['', '', '[3]'])};", name, False


@pytest.mark.parametrize("seed", range(3))
def test_random_structs_and_unions(box, seed):
    rng = random.Random(seed)
    types, declarations, statements, values = [], [], [], []
    for number in range(25):
        name = f"{rng.choice(['struct', 'struct', 'union'])} t{number}"
        members = list(random_members(rng, types[:5]))
        declarations.append(f"{name} {{ {' '.join(text for text, _, _ in members)} }};")
        declarations.append(f"union {{ {name} it; long words[(sizeof ({name}) + 7) / 8]; }}"
                            f" v{number};")
        types.append(name)
        values.append(f"sizeof ({name})")
        for _, member, is_bits in members:
            if member and is_bits:
                statements.append(f"v{number}.it.{member} = {rng.getrandbits(62)}L")
                values.append(f"v{number}.it.{member}")
            elif member:
                values.append(f"offsetof({name}, {member})")
        values.append(f"v{number}.words[0]")
    assert_as_in_c(box, "\n".join(declarations), statements, values)


def test_pragma_pack(box):
    declarations = """
        #pragma pack(push, 2)
        struct two { char c; long l; };
        #pragma pack(1)
        struct one { char c; long l; };
        #pragma pack(push)
        #pragma pack()
        struct free { char c; long l; };
        #pragma pack(pop)
        struct back { char c; struct free f; };
        #pragma pack(pop)
        struct last { char c; long l; };
    """
    names = ["two", "one", "free", "back", "last"]
    assert_as_in_c(box, declarations, [], [f"sizeof (struct {name})" for name in names])


def test_the_system_headers(box):
    includes = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}>\n" for name in HEADERS)
    values = [f"sizeof ({name})" for name in [
        "struct stat", "struct dirent", "struct epoll_event", "struct rusage", "struct iphdr",
        "struct sockaddr_storage", "struct addrinfo", "struct link_map", "siginfo_t", "register_t",
        "pthread_mutex_t", "FILE", "regex_t", "uint_fast16_t",
        "La_x86_64_regs"]]
    values += ["offsetof(struct stat, st_mtim.tv_nsec)", "offsetof(struct epoll_event, data)",
               "O_CLOEXEC", "ENOENT", "S_IFDIR", "SOCK_DGRAM", "EPOLLET", "UINT32_MAX"]
    assert_as_in_c(box, includes, [], values, flags=["-C"])


def test_errno_is_still_the_built_in_after_its_header(box):
    script = """
        #include <errno.h>
        syscall::chdir:return { printf("%d", errno == ENOENT); }
    """
    command = ["/bin/sh", "-c", "cd missing 2>/dev/null; true"]
    assert box.trace(script, command, flags=["-C"]).lines == ["1"]
