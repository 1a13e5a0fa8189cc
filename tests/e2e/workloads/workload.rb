# Exercises much of Ruby and its extensions, and prints only what is the same in every run.
require "bigdecimal"
require "digest"
require "json"
require "openssl"
require "yaml"
require "zlib"
$stdout.sync = true

TEXT = (0...2000).map { |n| format("word%d %.3f", n * n % 977, n / 7.0) }.join(" ")

def descend(depth, unwound)
  depth.zero? ? 1 / depth : descend(depth - 1, unwound)
ensure
  unwound << depth
end

def exceptions
  unwound = []
  40.times do |depth|
    descend(depth, unwound)
  rescue ZeroDivisionError
    unwound << :rescued
  end
  [unwound.size, catch(:out) { 100.times { |n| throw :out, n if n * n > 500 } }]
end

def threads
  queue = Queue.new
  workers = Array.new(4) { |n| Thread.new { 200.times { |i| queue << i * n && Thread.pass } } }
  workers.each(&:join)
  Array.new(queue.size) { queue.pop }.sum
end

def fibers
  counters = Array.new(10) { |n| Fiber.new { 1.step { |i| Fiber.yield i * n } } }
  Array.new(50) { counters.sum(&:resume) }.last
end

def enumerators
  squares = Enumerator.new { |out| 1.step { |n| out << n * n } }
  Array.new(50) { squares.next }.last
end

def expressions
  [TEXT.scan(/word(\d)\d*\1\b/).size, TEXT.gsub(/\d+\.(\d+)/) { "<#{$1}>" }[-40..]]
end

def compression
  packed = Zlib::Deflate.deflate(TEXT)
  [packed.size, Zlib::Inflate.inflate(packed) == TEXT, Marshal.load(Marshal.dump(TEXT.split)).size]
end

def numbers
  [3.pow(2**521, 2**607 - 1), (1..50).sum { |n| Rational(1, n) }, Math.sin(1).round(12)]
end

def processes
  File.write("words", TEXT.tr(" ", "\n"))
  child = fork { exit!(TEXT.size % 100) }
  [Process.wait2(child)[1].exitstatus, IO.popen(%w[sort words], &:read)[-30..]]
end

def cryptography
  cipher = OpenSSL::Cipher.new("aes-256-gcm").encrypt
  cipher.key = "k" * 32
  cipher.iv = "i" * 12
  [Digest::SHA256.hexdigest(cipher.update(TEXT) + cipher.final),
   OpenSSL::HMAC.hexdigest("SHA512", "key", TEXT)[0, 32]]
end

def formats
  value = { "words" => TEXT.split.first(200), "root" => BigDecimal("2").sqrt(30).to_s }
  YAML.load(YAML.dump(JSON.parse(JSON.generate(value)))) == value
end

%i[exceptions threads fibers enumerators expressions compression numbers processes cryptography
   formats].each do |part|
  GC.start
  puts "#{part} #{send(part)}"
end
puts "done"
