#!/usr/bin/python3
"""Makes probes while it runs, through libdscope and ctypes. From the top of the checkout:

LD_LIBRARY_PATH=build build/dscope -qZ -s examples/dynamic_probes.d -c examples/dynamic_probes.py
"""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint64, c_void_p

library = ctypes.CDLL("libdscope.so.1")


def declare(name, result, *parameters):
    function = library[f"dscope_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


ERROR = POINTER(c_void_p)
error_code = declare("error_code", c_int, c_void_p)
error_message = declare("error_message", c_char_p, c_void_p)
error_destroy = declare("error_destroy", None, c_void_p)
provider_create = declare("provider_create", c_void_p, c_char_p, ERROR)
provider_add_probe = declare("provider_add_probe", c_void_p, c_void_p, c_char_p, c_char_p, ERROR)
provider_load = declare("provider_load", c_int, c_void_p, ERROR)
provider_destroy = declare("provider_destroy", None, c_void_p)
probe_is_enabled = declare("probe_is_enabled", c_int, c_void_p)
probe_fire = declare("probe_fire", None, c_void_p, POINTER(c_uint64), c_size_t)


def checked(function, *arguments):
    error = c_void_p()
    result = function(*arguments, ctypes.byref(error))
    if error:
        failure = OSError(error_code(error), error_message(error).decode(errors="replace"))
        error_destroy(error)
        raise failure
    return result


def fire(probe, *values):
    """Takes integers and strings. `encoded` keeps the strings alive during the call."""
    encoded = [value.encode() if isinstance(value, str) else value for value in values]
    words = [ctypes.cast(value, c_void_p).value if isinstance(value, bytes) else value
             for value in encoded]
    probe_fire(probe, (c_uint64 * len(words))(*words), len(words))


def main():
    shop = checked(provider_create, b"shop")
    added = checked(provider_add_probe, shop, b"item-added", b"char *, int")
    paid = checked(provider_add_probe, shop, b"paid", b"int64_t")
    checked(provider_load, shop)

    total = 0
    for item, cents in [("tea", 350), ("scones", 420), ("voucher", -100)]:
        total += cents
        if probe_is_enabled(added):
            fire(added, item, cents)
    if probe_is_enabled(paid):
        fire(paid, total)
    print(f"{total} cents")
    provider_destroy(shop)


if __name__ == "__main__":
    main()
