// Adds modes to work.go that pass through C.
package main

/*
extern void called_back(void);
void c_calls_back(void);
void c_spins(void);
void c_waits(void);
*/
import "C"

//export called_back
func called_back() {
	leaf()
}

//go:noinline
func callsBack() {
	C.c_calls_back()
}

//go:noinline
func spinsInC() {
	C.c_spins()
}

//go:noinline
func waitsInC() {
	C.c_waits()
}

func init() {
	modes["callback"] = callsBack
	modes["c"] = spinsInC
	modes["waits"] = waitsInC
}
