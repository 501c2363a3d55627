# shellcheck shell=bash
# Goroutines, the collector, and preemption by signal.

cat >main.go <<'END'
package main
import ("fmt"; "math/rand"; "time")
func main() {
    sums := make(chan int)
    for worker := 0; worker < 6; worker++ {
        go func() {
            random := rand.New(rand.NewSource(time.Now().UnixNano()))
            table, sum := map[int][]int{}, 0
            for lap := 0; lap < 300000; lap++ {
                table[lap%999] = make([]int, random.Intn(30))
                sum += len(table[lap%999])
            }
            sums <- sum
        }()
    }
    for worker := 0; worker < 6; worker++ { fmt.Println("sum", <-sums) }
}
END
go build -o main main.go
repeat_round_trip '^sum [0-9]' ./main
