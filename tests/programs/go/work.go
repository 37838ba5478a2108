// Spends its time in known chains of calls. Arguments: a mode, and how many rounds to run.
package main

import (
	"os"
	"runtime"
	"strconv"
)

var sink int

var modes = map[string]func(){"calls": outer, "preempted": preempted, "panics": panics}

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

// With one thread for goroutines, this gets its turn only by a signal to the main one.
func preempted() {
	done := make(chan bool)
	go func() {
		runtime.GC()
		done <- true
	}()
	leaf()
	<-done
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[2])
	for i := 0; i < rounds; i++ {
		modes[os.Args[1]]()
	}
}
