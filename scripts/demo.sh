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

# A worker takes tasks until none is left. Writing a line to the file `ported` stands for the work.
work() {
    while task=$(ctxlog task claim -shard=port -agent="$1" --lease 5s --wait); do
        if [ "$1" = w8 ]; then
            echo "$task" >stuck
            exec sleep 60
        fi
        item=$(echo "$task" | cut -f2)
        if ctxlog task 'done' -shard=port -agent="$1" "$task" -msg="ported $item"; then
            echo "$item" >>ported
        fi
    done
}

echo 'Forty tasks go into the shard "port", and eight workers take them.'
seq -f 'item%02g' 40 | ctxlog task add -shard=port --stdin >/dev/null
ctxlog append -shard=port -agent=lead --tag decision -msg='keep the old API' 2>/dev/null
work w8 2>/dev/null &
doomed=$!
until [ -s stuck ]; do sleep 0.1; done
for worker in w1 w2 w3 w4 w5 w6 w7; do
    work "$worker" 2>/dev/null &
done
kill -9 "$doomed"
echo "Worker w8 is killed while it holds $(cut -f2 stuck). That task returns when its lease ends."
show task list -shard=port --status claimed
show task wait -shard=port --timeout 2m
wait
show search -shard=port -term="$(cut -f2 stuck)"
show pin 'Never edit files under vendor/'
show sleep 'the port works' --next 'write the docs' -shard=port
show wake -shard=port

test "$(sort -u ported | wc -l)" -eq 40
test "$(wc -l <ported)" -eq 40
printf '\nEach of the 40 tasks was done exactly once.\n'
