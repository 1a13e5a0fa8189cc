<?php
function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }

$start = hrtime(true);
fib((int)$argv[1]);
printf("loop took %d ns\n", hrtime(true) - $start);
