# shellcheck shell=bash
# fio writes through io_uring and Linux AIO, reads back, and checks what it finds.

job=(fio --name=job --filename=file --size=4m --rw=randrw --bsrange=4k-16k --iodepth=16 --verify=crc32c --verify_fatal=1)
"${job[@]}" --ioengine=io_uring >/dev/null || skip "this kernel has no io_uring"

for engine in io_uring 'io_uring --fixedbufs --registerfiles' 'io_uring --sqthread_poll' 'io_uring --nonvectored=0 --thread' \
    libaio 'libaio --userspace_reap --iodepth_batch_complete_min=0'; do
    for direct in 0 1; do
        read -ra words <<<"--ioengine=$engine --direct=$direct"
        "${job[@]}" "${words[@]}" >/dev/null || continue
        repeat_round_trip 'err= 0' "${job[@]}" "${words[@]}"
    done
done
