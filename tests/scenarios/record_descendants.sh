# shellcheck shell=bash
# Descendants outlive the recording, unless -w waits for them.

cat >script <<'END'
echo $$ >root
(
    read -r word <release
    echo "heard $word"
    (
        (echo "$word" >finished)
        true
    )
    true
) &
exit 5
END
mkfifo release

# Nothing releases the child until the recorder has returned.
record sh script
expect_outcome record exit=5
check [ ! -e finished ]
echo first >release
await grep -qx first finished

# Now it is released only once the first process has gone.
rm root finished
(
    await test -s root
    await test ! -e "/proc/$(<root)/fd/0"
    echo second >release
) &
round_trip exit=5 -w sh script
wait
check grep -qx second finished
expect_line replay '^heard second$'
