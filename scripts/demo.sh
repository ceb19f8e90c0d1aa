#!/bin/sh
# Builds ctxlog and runs its main job in a temporary folder. Give it a binary to skip the build.
set -eu

if [ $# -eq 0 ]; then
    manifest=$(dirname "$0")/../Cargo.toml
    # The demo needs no optimising, and `cargo test` then finds most of its work done.
    cargo build --locked --manifest-path "$manifest"
    set -- "$(cargo metadata --format-version 1 --no-deps --manifest-path "$manifest" |
        sed 's/.*"target_directory":"\([^"]*\)".*/\1/')/debug/ctxlog"
fi
binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
mkdir .ctxlog

ctxlog() { env -i HOME="$folder" PATH="$PATH" "$binary" "$@"; }
show() {
    printf '\n$ ctxlog'
    for word; do
        case $word in *' '*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    echo
    ctxlog "$@" 2>&1
}

echo 'Eight workers each append 25 steps and a last line, all at once.'
for worker in 1 2 3 4 5 6 7 8; do
    (
        for step in $(seq 25); do
            ctxlog append -shard=build -agent="w$worker" -msg="step $step"
        done
        ctxlog append -shard=build -agent="w$worker" -msg=DONE
    ) 2>/dev/null &
done
show wait -shard=build -term=DONE --count 8 --timeout 60s
wait
show read -shard=build -lines=3
show pin 'Never edit files under vendor/'
show note 'merged the results' --add 'files changed=src/build.rs'
show sleep 'the build works' --next 'write the docs' -shard=build
show wake -shard=build

test "$(ctxlog read -shard=build --after 0 | wc -l)" -eq 209
printf '\nAll 208 entries and their fold are there.\n'
