# Writes its own backtrace, a line each time, from every kind of place.
def mark = $stdout.syswrite(describe(caller_locations(0)))

def describe(locations)
  locations.map { |at| "#{at.label} (#{at.path}:#{at.lineno})" }.join("\t") + "\n"
end

mark

module Shop
  mark
  class Cart
    mark
    class << self
      mark
      def open = new(1)
    end

    def initialize(count)
      count.times do
        [1].each do
          mark
        end
      end
    end

    def +(other) = mark
    def größe_日本語 = mark
    define_method(:defined) { mark }
    def method_missing(name) = mark
    def original = mark
    alias renamed original
  end

  def self.close = mark
  def mixed_in = mark
end

cart = Shop::Cart.open
cart + 1
cart.größe_日本語
cart.defined
cart.absent
cart.renamed
Shop.close
Object.new.extend(Shop).mixed_in
Class.new { def in_anonymous_class = mark }.new.in_anonymous_class
def cart.singleton = mark
cart.singleton

# C methods: operators, an alias, one that C calls, and blocks that are written in C.
Hash.new { mark }[1]
[1].collect { mark }
(1..1).each_with_index.map { mark }
[Object.new.tap { |object| def object.to_s = mark.to_s }].join

def clauses
  raise "no"
rescue
  mark
  begin
    raise "no"
  ensure
    [1].each { mark }
  end
end
clauses rescue mark

def escapes
  "a" =~ /a/
  kept = binding
  -> { mark }.call
  eval("\n\nmark", kept, "evaluated.rb", 40)
  instance_eval("[1].each { mark }", "dossier/é.rb")
end
escapes

eval("def #{'long' * 100} = mark", binding, "folder/" * 100 + "long.rb")
send("long" * 100)

# The table of lines changes its form along a method.
eval("def lengthy\n#{"a = 1\nb = a + a\nmark\n\n" * 120}end", binding, "lengthy.rb")
lengthy

# Freed code leaves its addresses to other code.
40.times do |number|
  Class.new { class_eval("def m#{number} = mark", "file#{number}.rb", number + 1) }.new.send("m#{number}")
  GC.start if number % 4 == 0
end

def descend(depth) = depth == 0 ? mark : descend(depth - 1)
descend(1000)

def in_thread = mark
Thread.new { in_thread }.join
fiber = Fiber.new { 2.times { mark; Fiber.yield } }
fiber.resume
mark
fiber.resume
Enumerator.new { |out| out << mark }.next
Process.wait(fork { mark; exit! })
at_exit { mark }
