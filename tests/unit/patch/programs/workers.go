// Grows stacks, recovers from a panic and collects garbage, on several threads.
package main

import (
	"fmt"
	"runtime"
)

func depth(n int) int {
	if n == 0 {
		runtime.GC()
		return 0
	}
	return depth(n-1) + 1
}

func survive(n int) (result interface{}) {
	defer func() { result = recover() }()
	panic(depth(n))
}

func main() {
	results := make(chan interface{})
	for i := 0; i < 8; i++ {
		go func() { results <- survive(20000) }()
	}
	for i := 0; i < 8; i++ {
		fmt.Println(<-results)
	}
}
