# shellcheck shell=bash
# Builds a small repository, packs it with threads, and reads it back through its mapped pack.

cat >script <<'END'
set -e
git -c init.defaultBranch=main init -q repository
cd repository
git config user.name Test
git config user.email test@example.com
for step in 1 2; do
    date +%N >>notes
    git add notes
    git commit -q -m "Step $step"
done
git -c pack.threads=2 repack -adq
git --no-pager log --patch --format='%H %s'
END

GIT_CONFIG_NOSYSTEM=1 round_trip exit=0 sh script
expect_line record "^$(git -C repository rev-parse HEAD) Step 2\$"

rm -rf repository
expect_replay "$TRACE"
