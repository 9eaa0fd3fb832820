// SPDX-License-Identifier: GPL-2.0

// Workers square numbers from a channel, and make enough garbage to start the collector.
package main

import (
	"fmt"
	"log"
	"runtime"
	"sync"
	"time"
)

const jobs = 200

func main() {
	numbers := make(chan int)
	squares := make(chan []int, 4)
	var workers sync.WaitGroup
	for i := 0; i < 4; i++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for number := range numbers {
				block := make([]int, 8192)
				block[0] = number * number
				squares <- block
			}
		}()
	}
	go func() {
		for number := 1; number <= jobs; number++ {
			numbers <- number
			if number%50 == 0 {
				<-time.After(5 * time.Millisecond)
			}
		}
		close(numbers)
		workers.Wait()
		close(squares)
	}()

	sum := 0
	for block := range squares {
		sum += block[0]
	}
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if memory.NumGC == memory.NumForcedGC {
		log.Fatal("the collector never started by itself")
	}
	fmt.Println(sum)
}
