<?php
// Exercises much of PHP, its JIT and its extensions, and prints only what is the same in every run.

$text = implode(" ", array_map(fn($n) => sprintf("word%d %.3f", $n * $n % 977, $n / 7), range(0, 2999)));

function descend(int $depth, int &$unwound): int
{
    try {
        return $depth ? descend($depth - 1, $unwound) : intdiv(1, $depth);
    } finally {
        $unwound++;
    }
}

function squares(): Generator
{
    for ($n = 0; $n < 500; $n++) {
        yield $n => $n * $n;
    }
}

$parts = [
    "exceptions" => function () {
        $unwound = 0;
        for ($depth = 0; $depth < 40; $depth++) {
            try {
                descend($depth, $unwound);
            } catch (DivisionByZeroError $error) {
                $unwound += strlen($error->getMessage());
            }
        }
        return [$unwound, @file_get_contents("missing")];
    },
    "fibers" => function () {
        $fiber = new Fiber(function () {
            foreach (squares() as $square) {
                Fiber::suspend($square);
            }
        });
        for ($sum = $fiber->start(); !$fiber->isTerminated();) {
            $sum += $fiber->resume();
        }
        return $sum;
    },
    "collection" => function () {
        for ($n = 0; $n < 3000; $n++) {
            $node = new stdClass();
            $node->cycle = $node;
        }
        return gc_collect_cycles();
    },
    "loops" => function () {
        for ($n = 0, $hash = 1, $sum = 0.0; $n < 200000; $n++) {
            $hash = ($hash * 31 + $n) % 1000003;
            $sum += sqrt($hash);
        }
        return [$hash, round($sum, 3)];
    },
    "expressions" => fn() => [
        preg_match_all('/word(\d)\d*\1\b/', $text),
        substr(preg_replace_callback('/\d+\.(\d+)/', fn($match) => "<$match[1]>", $text), -40),
    ],
    "cryptography" => fn() => [
        array_map(fn($name) => substr(hash($name, $text), 0, 8), hash_algos()),
        md5(openssl_encrypt($text, "aes-256-cbc", str_repeat("k", 32), 0, str_repeat("i", 16))),
        md5(sodium_crypto_secretbox($text, str_repeat("n", 24), str_repeat("k", 32))),
        crypt("secret", '$2y$04$abcdefghijklmnopqrstuu'),
    ],
    "compression" => fn() => [strlen(gzdeflate($text)), gzdecode(gzencode($text)) === $text],
    "formats" => function () use ($text) {
        $words = explode(" ", $text);
        usort($words, "strnatcmp");
        return [
            unserialize(serialize(json_decode(json_encode($words)))) === $words,
            (new DateTimeImmutable("2000-02-28 12:00 UTC"))->modify("+2 days")->format(DATE_RSS),
        ];
    },
    "processes" => function () use ($text) {
        file_put_contents("words", strtr($text, " ", "\n"));
        pcntl_signal(SIGUSR1, function ($number) use (&$received) {
            $received = $number;
        });
        posix_kill(getmypid(), SIGUSR1);
        pcntl_signal_dispatch();
        return [$received, substr(shell_exec("sort words"), -30)];
    },
];

foreach ($parts as $name => $part) {
    echo $name, " ", json_encode($part()), "\n";
}
echo "done\n";
