# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# A snapshot holds the pages that are swapped out, private or shared, even in a process that cannot see /proc.

((EUID == 0)) || skip "only root can make a swap file"
head -c 16M /dev/zero >swap
chmod 600 swap
{ mkswap swap && swapon swap; } >/dev/null 2>&1 || skip "a swap file cannot be made here"
swap_file=$PWD/swap
trap 'swapoff "$swap_file"; rm -f "$swap_file"' EXIT

start_service "$TOOLS/odd_memory"
for before in start jail; do
    ask "$before"
    ask "swap-$before"
    check [ "$(awk '/^VmSwap:/ { print $2 }' "/proc/$service/status")" -gt 0 ]
    attach recorder "$service"
    ask "look-$before"
    detach recorder INT
    expect_replayed_text "$(tail -n 1 service.out)" "$TRACE"
done
stop_service
