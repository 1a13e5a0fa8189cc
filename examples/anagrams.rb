# Finds the anagrams among made-up words: a little of everything that keeps Ruby busy.

def invent_words(count)
  random = Random.new(1)
  Array.new(count) { Array.new(random.rand(3..7)) { "aeinrst"[random.rand(7)] }.join }.uniq
end

def signature(word)
  word.chars.sort.join
end

groups = invent_words(20_000).group_by { |word| signature(word) }
largest = groups.values.max_by(&:size)
puts "#{groups.size} groups; the largest has #{largest.size} words: #{largest.first(5).join(' ')}"
