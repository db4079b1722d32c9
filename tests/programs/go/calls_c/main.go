// Spends CPU time in C that Go has called, and in Go that C has called back.
// Usage: calls_c MILLISECONDS
package main

/*
#cgo CFLAGS: -O2 -fomit-frame-pointer
long work_in_c(long rounds);
void other_work_in_c(long rounds);
void call_back(void);
*/
import "C"

import (
	"os"
	"strconv"
	"time"
)

var sink uint64

//export backInGo
func backInGo() {
	for i := 0; i < 2000000; i++ {
		sink = sink*6364136223846793005 + 1
	}
}

//go:noinline
func first() { sink += uint64(C.work_in_c(20000000)) }

//go:noinline
func second() { C.other_work_in_c(20000000) }

//go:noinline
func third() { C.call_back() }

func main() {
	milliseconds, _ := strconv.Atoi(os.Args[1])
	for end := time.Now().Add(time.Duration(milliseconds) * time.Millisecond); time.Now().Before(end); {
		first()
		second()
		third()
	}
}
