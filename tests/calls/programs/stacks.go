// Goroutines whose stacks grow, shrink in a collection, and go on in other threads.
package main

import (
	"runtime"
	"sync"
)

//go:noinline
func spin() (sum int) {
	for i := 0; i < 100000; i++ {
		sum ^= sum<<1 + i
	}
	return
}

//go:noinline
func descend(depth int) int {
	var padding [32]int
	padding[depth%32] = depth
	if depth == 0 {
		runtime.Gosched()
		return spin()
	}
	return descend(depth-1) + padding[7]
}

//go:noinline
func outer(depth int, deep *sync.WaitGroup, collected chan bool) int {
	sum := descend(depth)
	deep.Done()
	<-collected
	return sum + spin()
}

func main() {
	var deep, ended sync.WaitGroup
	collected := make(chan bool)
	for i := 0; i < 200; i++ {
		deep.Add(1)
		ended.Add(1)
		go func(depth int) {
			outer(depth, &deep, collected)
			ended.Done()
		}(i * 3)
	}
	deep.Wait()
	runtime.GC()
	close(collected)
	ended.Wait()
}
