// goroutines ROUNDS: grows stacks, panics, collects garbage and is preempted, all at once. Without
// rounds it goes on until its input ends.
package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

const (
	workers = 8
	depth   = 1000
	mixes   = 100000
)

//go:noinline
func descend(levels int) int {
	var ballast [16]int
	if levels == 0 {
		return 0
	}
	ballast[levels%16] = 1
	return descend(levels-1) + ballast[levels%16]
}

var (
	again  func()
	parity byte
)

// With Go 1.19 it ends in a jump of two bytes, back from growing its stack, and no padding.
//
//go:noinline
func bounce() {
	parity ^= 5
	again()
}

func bounceDown(levels int) {
	again = func() {
		if levels--; levels > 0 {
			bounce()
		}
	}
	bounce()
}

// Its instructions are short, and none needs a stack check, so it is preempted within its windows.
//
//go:noinline
func mix(a, b uint64) uint64 {
	return (a ^ b) + b
}

//go:noinline
func weigh(a, b, c, d, e, f, g, h, i, j int) int {
	return a + 2*b + 3*c + 4*d + 5*e + 6*f + 7*g + 8*h + 9*i + 10*j
}

//go:noinline
func load(pointer *int) int {
	return *pointer + 1
}

//go:noinline
func survive() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	load(nil)
	return false
}

//go:noinline
func split(text string, at int) (string, string) {
	return text[:at], text[at:]
}

func require(condition bool, what string) {
	if !condition {
		fmt.Fprintln(os.Stderr, "failed:", what)
		os.Exit(1)
	}
}

func work() {
	var mixed, expected uint64
	require(descend(depth) == depth, "the depth")
	require(survive(), "the panic")
	for i := uint64(0); i < mixes; i++ {
		mixed = mix(mixed, i)
		expected = (expected ^ i) + i
	}
	require(mixed == expected, "the mixture")
}

func round() {
	var done sync.WaitGroup
	done.Add(workers)
	for i := 0; i < workers; i++ {
		go func() {
			work()
			done.Done()
		}()
	}
	runtime.GC()
	done.Wait()
}

// Many more than there are threads, so that most of them stand preempted at any time.
func crowd(isOver *int32) {
	for i := 0; i < 8; i++ {
		go func() {
			var mixed, expected uint64
			for i := uint64(0); atomic.LoadInt32(isOver) == 0; i++ {
				mixed = mix(mixed, i)
				expected = (expected ^ i) + i
				require(mixed == expected, "the crowd's mixture")
			}
		}()
	}
}

// When it returns, every goroutine that was waiting has run.
//
//go:noinline
func turn() {
	runtime.Gosched()
}

func main() {
	runtime.GOMAXPROCS(2)
	if len(os.Args) > 1 {
		rounds, _ := strconv.Atoi(os.Args[1])
		for i := 0; i < rounds; i++ {
			round()
		}
		bounceDown(100 * depth)
		fmt.Println(weigh(1, 2, 3, 4, 5, 6, 7, 8, 9, 10))
		fmt.Println(split("gopher", 2))
		return
	}
	var isOver int32
	crowd(&isOver)
	go func() {
		io.Copy(io.Discard, os.Stdin)
		atomic.StoreInt32(&isOver, 1)
	}()
	runtime.Gosched()
	fmt.Println("ready")
	for atomic.LoadInt32(&isOver) == 0 {
		runtime.GC()
		turn()
	}
}
