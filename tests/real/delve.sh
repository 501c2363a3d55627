# shellcheck shell=bash
# Delve itself records a Go program, and goes through it both ways.

[[ -n ${DELVE-} ]] || skip "set DELVE to a recent dlv, with a go that suits it in the same directory."
ln -s "$REPRISE" rr
PATH=$PWD:$(dirname "$DELVE"):$PATH

cat >main.go <<'END'
package main
import "fmt"
var total int
func square(number int) int { return number * number }
func add(amount int, done chan bool) {
    total += amount
    done <- true
}
func main() {
    for number, done := 1, make(chan bool); number <= 4; number++ {
        go add(square(number), done)
        <-done
    }
    fmt.Println("total", total)
}
END
go build -gcflags='all=-N -l' -o main main.go

cat >commands <<'END'
break main.go:6
continue
continue
checkpoint
next
print 1000 + total
rev next
print 2000 + total
call square(7)
clearall
break main.go:14
continue
watch -w total
rewind
print 3000 + total
clearall
restart c1
print 4000 + amount
exit
END

# Delve insists on a kernel setting that only rr needs, so it is shown a file of ours in a namespace of its own.
echo 1 >paranoid
for ((round = 0; round < RUNS; round++)); do
    TERM=dumb run delve unshare --map-root-user --mount sh -c 'mount --bind paranoid /proc/sys/kernel/perf_event_paranoid &&
        exec dlv exec --backend=rr --allow-non-terminal-interactive ./main' <commands
    expect_outcome delve exit=0
    for answer in 1005 2001 '~r0: 49' 3014 4004; do
        expect_line delve "[[:space:]]$answer\$"
    done
done
