#!/bin/bash
# Exercises much of Bash and a few tools, and prints only what is the same in every run.

words=()
for ((n = 0; n < 1000; n++)); do
	printf -v word 'word%d' $((n * n % 977))
	words+=("$word")
done

fibonacci() {
	local n=$1 first
	((n < 2)) && result=$n && return
	fibonacci $((n - 1))
	first=$result
	fibonacci $((n - 2))
	((result += first))
}
fibonacci 12
echo "recursion $result"

declare -A counts
for word in "${words[@]}"; do
	[[ $word =~ ^word([0-9])[0-9]*([0-9])$ ]] && ((counts[${BASH_REMATCH[1]}${BASH_REMATCH[2]}]++))
done
echo "expressions ${#counts[@]} ${counts[11]} ${words[999]//[0-4]/_} ${words[5]^^}"

# Errors leave the evaluator by longjmp.
for divisor in 0 1 2; do
	(echo "errors $((10 / divisor))") 2>/dev/null || echo "errors $?"
done
eval 'if then' 2>/dev/null || echo "syntax $?"

trap 'echo "signal caught"' USR1
kill -USR1 $$
for n in 1 2 3 4; do
	(exit $n) &
	wait $!
	echo "job $?"
done

coproc { read -r line && echo "${line@Q}" && read -r; }
echo "to and fro" >&"${COPROC[1]}"
read -r answer <&"${COPROC[0]}"
echo >&"${COPROC[1]}"
echo "coprocess $answer"

printf '%s\n' "${words[@]}" >words
mapfile -t sorted < <(sort -u words)
echo "files ${#sorted[@]} $(gzip -n <words | gzip -d | sed 's/word/w/' | sha256sum)"
echo "done"
