// Spends its time in known chains of calls. Arguments: a mode, and how many rounds to run.
package main

import (
	"os"
	"runtime"
	"strconv"
	"sync"
)

var sink int

var modes = map[string]func(){"calls": outer, "preempted": preempted, "stuck": stuck, "panics": panics}

//go:noinline
func leaf() {
	for i := 0; i < 1000000; i++ {
		sink += i
	}
}

func inlined() {
	leaf()
	sink++
}

//go:noinline
func middle() {
	var large [3000]byte
	large[sink&1023] = 1
	inlined()
	sink += int(large[sink&2047])
}

//go:noinline
func outer() {
	middle()
	sink++
}

//go:noinline
func rescue() {
	recover()
	leaf()
}

// A function without a frame, so that only a register may hold its return address.
//
//go:noinline
func fault(pointer *int) int {
	return *pointer
}

//go:noinline
func panics() {
	defer rescue()
	sink += fault(nil)
}

func stopsTheWorld() {
	for {
		runtime.GOMAXPROCS(2)
		runtime.GOMAXPROCS(3)
	}
}

var once sync.Once

// A loop without calls can be stopped only by a signal.
func preempted() {
	once.Do(func() { go stopsTheWorld() })
	leaf()
}

// Where signals may not preempt, the world never stops.
func stuck() {
	go func() {
		for {
		}
	}()
	stopsTheWorld()
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[2])
	for i := 0; i < rounds; i++ {
		modes[os.Args[1]]()
	}
}
