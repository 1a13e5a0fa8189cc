def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)

start = now
fib(Integer(ARGV[0]))
puts "loop took #{now - start} ns"
