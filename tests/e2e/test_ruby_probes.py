"""The method probes that dscope supplies for Ruby."""

import collections

import pytest

from support.attach import attach, detach
from support.ruby import (COUNT_FIB, DEBIAN, FIB, FIB_CALLS, FIB_TOTALS, Server, every_ruby,
                          ruby_command, with_constant)
from support.runtimes import conda_program

PRINT_CALLS = """
    ruby$target:::method-*, ruby$target:::cmethod-* /copyinstr(arg2) == "t.rb"/
    { printf("%s %s %s %d\\n", probename, copyinstr(arg0), copyinstr(arg1), arg3); }
"""
JIT_WARNING = "JIT compiler gives up on traced methods"
RACTOR_WARNING = "fire only in the main Ractor"

KINDS_OF_METHOD = """
    module Outer
      module Mixin; def mixed = 1; end
      module Front; def fronted = super; end
      class Thing
        include Mixin
        prepend Front
        def fronted = 2
        def self.make = allocate
        define_method(:defined) { 3 }
        def original
          4
        end
        alias_method :aliased, :original
      end
      def self.helper = Math.sqrt(4)
    end
    class Child < Outer::Thing; end
    thing = Child.make
    thing.mixed; thing.fronted; thing.defined; thing.aliased; Outer.helper; "a".upcase
"""


@every_ruby
def test_fib_is_counted_once_under_each_name(box, ruby):
    trace = box.trace("""
        ruby$target:::*method-*, ruby$target:::function-*
        /copyinstr(arg1) == "fib" || copyinstr(arg1) == "digits"/
        { @[probename, copyinstr(arg0), copyinstr(arg1), copyinstr(arg2)] = count(); }
    """, ruby_command(box, ruby, FIB + "p fib(20).digits"))
    expected = {}
    for edge in ("entry", "return"):
        for kind in ("method", "function"):
            expected[f"{kind}-{edge} Object fib t.rb"] = FIB_CALLS
        for kind in ("cmethod", "function"):
            expected[f"{kind}-{edge} Integer digits t.rb"] = 1
    assert trace.totals == expected


def test_firings_equal_those_of_rubys_own_probes(box):
    command = ruby_command(box, DEBIAN, "TracePoint.new(:call, :return) {}.enable; 1.itself"
                           + KINDS_OF_METHOD)
    stock, ours = (box.trace(PRINT_CALLS, command, flags=flags).lines
                   for flags in (["-x", "adapters=off"], []))
    start = "cmethod-entry Kernel itself 1"
    assert len(stock[stock.index(start):]) > 40
    assert ours[ours.index(start):] == stock[stock.index(start):]


@every_ruby
def test_names_and_lines(box, ruby):
    trace = box.trace(PRINT_CALLS, ruby_command(box, ruby, KINDS_OF_METHOD + """
        def thing.own = 5
        class << Child; class << self; def deep = 6; end; end
        thing.own; Child.singleton_class.deep
    """))
    assert [line for line in trace.lines if line.startswith("method-entry")] == [
        f"method-entry {call}" for call in (
            "Outer::Thing make 9", "Outer::Mixin mixed 3", "Outer::Front fronted 4",
            "Outer::Thing fronted 8", "Outer::Thing defined 10", "Outer::Thing original 12",
            "Outer helper 16", "Child own 22", "Child deep 23")]
    assert {"method-return Outer::Thing original 13", "cmethod-entry Math sqrt 16",
            "cmethod-return String upcase 20"} <= set(trace.lines)


@every_ruby
def test_anonymous_classes_are_named_as_ruby_shows_them(box, ruby):
    trace = box.trace('ruby$target:::method-entry /copyinstr(arg1) == "m"/ '
                      '{ printf("%s\\n", copyinstr(arg0)); }', ruby_command(box, ruby, """
        c = Class.new { def m = puts(self.class) }
        c.new.m
        Module.new { def self.m = puts(self) }.m
        Named = c
        c.new.m
    """), compare=False)
    assert trace.lines == trace.stdout.splitlines()
    assert [line[:8] for line in trace.lines] == ["#<Class:", "#<Module", "Named"]


@pytest.mark.parametrize("argument, value", [
    ("copyinstr(arg0)", "Kernel"), ("copyinstr(arg1)", "itself"), ("copyinstr(arg2)", "t.rb"),
    ("arg3", "77")])
def test_each_argument_alone(box, argument, value):
    trace = box.trace(f"ruby$target:::cmethod-entry {{ @[{argument}] = count(); }}",
                      ruby_command(box, DEBIAN, "\n" * 76 + "1.itself"))
    assert value in trace.totals


@every_ruby
def test_calls_balance(box, ruby):
    trace = box.trace("""
        ruby$target:::function-* /copyinstr(arg2) == "t.rb"/
        { @[copyinstr(arg0), copyinstr(arg1), probename] = count(); }
    """, ruby_command(box, ruby, """
        def down(n, &bottom) = n.zero? ? bottom.() : [n].map { down(n - 1, &bottom) }
        def early = down(4) { return }
        define_method(:defined) { down(4) { raise "a" } }
        (down(4) { Integer("x") } rescue p 1)
        (defined() rescue p 2)
        catch(:out) { down(4) { throw :out } }
        early
        down(4) { break }
        fiber = Fiber.new { down(4) { Fiber.yield } }
        2.times { fiber.resume }
        Array.new(3) { Thread.new { down(4) { Thread.pass } } }.each(&:join)
        Thread.new { down(4) { Thread.exit } }.join
    """))
    balance = collections.Counter()
    for key, count in trace.totals.items():
        method, probe = key.rsplit(" ", 1)
        balance[method] += count if probe == "function-entry" else -count
    assert trace.totals["Object down function-entry"] == 50
    assert {method: count for method, count in balance.items() if count} == {}


@every_ruby
def test_recursion_goes_as_deep(box, ruby):
    trace = box.trace('ruby$target:::method-entry /copyinstr(arg1) == "down"/ { @ = count(); }',
                      ruby_command(box, ruby, """
        def down = ($depth += 1; down)
        $depth = 0
        begin; down; rescue SystemStackError; p $depth; end
    """))
    assert trace.totals[""] == int(trace.stdout) > 5000


@every_ruby
def test_nothing_is_allocated_and_the_collector_does_no_harm(box, ruby):
    trace = box.trace("""
        ruby$target:::function-entry /copyinstr(arg2) == "t.rb"/
        { @[copyinstr(arg0), copyinstr(arg1)] = count(); }
    """, ruby_command(box, ruby, """
        things = Array.new(20) { |n| Object.const_set("C#{n}", Class.new { def m = itself }).new }
        things << Class.new { def m = 1 }.new << Object.new.tap { |o| def o.m = 2 }
        def allocated = GC.stat(:total_allocated_objects)
        def call_all(things) = things.each { |thing| thing.m }
        costs = Array.new(3) { before = allocated; call_all(things); allocated - before }
        p costs.last
        GC.verify_compaction_references(toward: :empty)
        call_all(things)
        GC.stress = 1
        things.each { |thing| "#{thing.m}" }
        alias other p
        p [1].each.next
    """))
    assert [trace.totals[f"C{n} m"] for n in range(20)] == [5] * 20
    assert trace.stdout == "0\n1\n"


@every_ruby
def test_a_class_in_the_place_of_a_freed_one_has_its_own_name(box, ruby):
    trace = box.trace('ruby$target:::method-entry /copyinstr(arg1) == "m"/ '
                      '{ @[copyinstr(arg0)] = count(); }', ruby_command(box, ruby, """
        def use(n)
          thing = Object.const_set("C#{n}", Class.new { def m = 1 }).new
          2.times { thing.m }
          Kernel.instance_method(:to_s).bind_call(Object.send(:remove_const, "C#{n}"))
        end
        places = Array.new(200) do |n|
          GC.start(immediate_mark: n % 20 == 0, immediate_sweep: false) if n % 10 == 0
          use(n)
        end
        p places.uniq.size < places.size
    """))
    assert trace.stdout == "true\n"
    assert trace.totals == {f"C{n}": 2 for n in range(200)}


@every_ruby
def test_the_programs_own_hooks_keep_working(box, ruby):
    box.write("fib.rb", FIB)
    trace = box.trace(COUNT_FIB, ruby_command(box, ruby, """
        require "coverage"
        Coverage.start(:all)
        load "./fib.rb"
        calls = 0
        TracePoint.new(:call) { calls += 1 if _1.method_id == :fib }.enable { fib(20) }
        TracePoint.new(:call) { calls += 1 }.enable(target: method(:fib)) { fib(20) }
        set_trace_func(nil)
        fib(20)
        p calls, Coverage.result.values.map { _1[:methods].values }
    """))
    assert trace.stdout == f"{2 * FIB_CALLS}\n[[{3 * FIB_CALLS}]]\n"
    assert trace.totals == {name: 3 * FIB_CALLS for name in FIB_TOTALS}


@every_ruby
@pytest.mark.parametrize("source", [
    pytest.param("serve", id="asleep"),
    pytest.param("Thread.new { serve }.join", id="asleep in another thread"),
    pytest.param("t = Thread.new { serve; $done = true }; nil until $done", id="busy")])
def test_attach_and_detach(box, ruby, source):
    server = Server(box, ruby, source)
    tracer = attach(box, COUNT_FIB, server.pid)
    assert server.evaluate("fib(20)") == "6765"
    assert server.evaluate("TracePoint.stat.values.sum(&:first)") == "1"
    assert detach(tracer).totals == FIB_TOTALS
    assert server.count_hooks() == 0
    server.finish()


@every_ruby
@pytest.mark.parametrize("option, code", [("--yjit", ""), ("-W0", "RubyVM::YJIT.enable\n")])
def test_yjit_is_warned_of_and_counted(box, ruby, option, code):
    if code and ruby == DEBIAN:
        pytest.skip("Ruby 3.1 cannot turn YJIT on as it runs")
    trace = box.trace(COUNT_FIB, ruby_command(box, ruby, code + FIB + "p fib(20)", option),
                      messages=True)
    assert trace.totals == FIB_TOTALS
    assert [JIT_WARNING in line for line in trace.stderr.splitlines()] == [True]


@every_ruby
def test_attach_to_compiled_code(box, ruby):
    server = Server(box, ruby, "fib(22); serve", "--yjit")
    tracer = attach(box, COUNT_FIB, server.pid)
    server.evaluate("fib(20)")
    trace = detach(tracer, messages=True)
    assert trace.totals == FIB_TOTALS
    assert JIT_WARNING in trace.stderr


@every_ruby
def test_ractors_are_warned_of(box, ruby):
    trace = box.trace(COUNT_FIB, ruby_command(box, ruby, FIB + """
        2.times { Ractor.new { fib(5) }.then { _1.respond_to?(:value) ? _1.value : _1.take } }
        p fib(20)
    """, "-W0"), messages=True)
    assert trace.totals == FIB_TOTALS
    assert [RACTOR_WARNING in line for line in trace.stderr.splitlines()] == [True]


@every_ruby
def test_attach_beside_a_busy_ractor(box, ruby):
    server = Server(box, ruby, "Ractor.new { loop { fib(5) } }; serve", "-W0")
    tracer = attach(box, COUNT_FIB, server.pid)
    server.evaluate("fib(20)")
    trace = detach(tracer, messages=True)
    assert trace.totals == FIB_TOTALS
    assert RACTOR_WARNING in trace.stderr


@pytest.mark.parametrize("ruby", [conda_program("ruby-4.0", "bin/ruby")])
def test_attach_to_threads_that_share_native_ones(box, ruby):
    server = Server(box, ruby, "main = Thread.current\n"
                    "Thread.new { Thread.pass until main.stop?; serve }.join",
                    env={"RUBY_MN_THREADS": "1"})
    tracer = attach(box, COUNT_FIB, server.pid)
    server.evaluate("fib(20)")
    trace = detach(tracer, messages=True)
    assert trace.totals == FIB_TOTALS
    assert "may not start until the main thread next runs" in trace.stderr
    server.finish()


def test_an_unknown_version_is_left_alone(box):
    trace = box.trace(COUNT_FIB, [DEBIAN, "--version"], messages=True,
                      env=with_constant(box, "ruby_api_version", 9, 2))
    assert "it is Ruby 9.2, and dscope knows 3.1 to 4.0" in trace.stderr


@every_ruby
def test_listing(box, ruby):
    probes = box.list_probes("ruby$target:::*-entry, ruby$target:::*-return", [ruby, "-e1"])
    assert sorted(probe[3] for probe in probes if probe[2] == "method_event") == [
        f"{kind}-{edge}" for kind in ("cmethod", "function", "method")
        for edge in ("entry", "return")]
