# Usage: chores.rb ROUNDS. Everyday work for the standard library's Ruby code.
require "erb"
require "pp"
require "set"
require "uri"

PAGE = "<% rows.each do |row| %><li><%= ERB::Util.h(row.pretty_inspect) %></li><% end %>"

def one_round
  Process.ppid # a native call whose count is known
  rows = Array.new(100) do |number|
    link = URI.join("https://example.org/shop/", "items/#{number}?page=#{number % 7}")
    { path: link.path, query: URI.decode_www_form(link.query), tags: Set.new(link.path.split("/")) }
  end
  ERB.new(PAGE).result_with_hash(rows: rows.sort_by { |row| row[:path] })
end

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)

start = now
Integer(ARGV[0]).times { one_round }
puts "loop took #{now - start} ns"
