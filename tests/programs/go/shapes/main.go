// Spends CPU time in each shape of stack that Go has. Usage: shapes SHAPE MILLISECONDS
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"
)

var sink uint64
var kept []byte

// It has no frame, so the frame pointers pass over its caller.
//
//go:noinline
func leaf(x uint64) uint64 {
	for i := 0; i < 20000; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

func inner() { sink += leaf(sink) } // line: inner

func middle() { inner() } // line: middle

//go:noinline
func outer() {
	middle() // line: outer
}

// Each takes a kilobyte, so a hundred pass what perf copies.
//
//go:noinline
func descend(depth int) byte {
	var room [1024]byte
	room[sink%1024] = 1
	if depth == 0 {
		for i := 0; i < 50; i++ {
			outer()
		}
		return 0
	}
	return descend(depth-1) + room[sink%1024]
}

// Large blocks are taken on the system stack.
//
//go:noinline
func allocate() { kept = make([]byte, 64<<10) }

//go:noinline
func readClock() { sink += uint64(time.Now().UnixNano()) }

//go:noinline
func blockInKernel() {
	runtime.LockOSThread()
	os.Stdin.Read(make([]byte, 1))
}

func startChild() {
	child := exec.Command(os.Args[3], os.Args[4:]...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.Run()
}

func repeat(work func(), span time.Duration) {
	end := time.Now().Add(span)
	for work(); time.Now().Before(end); {
		work()
	}
}

func main() {
	shapes := map[string]func(){
		"leaf": outer, "deep": func() { descend(100) }, "too-deep": func() { descend(400) },
		"allocate": allocate, "clock": readClock, "block": blockInKernel, "child": startChild,
	}
	milliseconds, _ := strconv.Atoi(os.Args[2])
	fmt.Println("hello")
	repeat(shapes[os.Args[1]], time.Duration(milliseconds)*time.Millisecond)
}
