import sys
import time


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


start = time.monotonic_ns()
fib(int(sys.argv[1]))
print(f"loop took {time.monotonic_ns() - start} ns")
