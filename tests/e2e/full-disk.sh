#!/bin/bash
# usage: full-disk.sh BINARY
# Every write on a disk that is really full must exit 1 and change nothing. Needs unshare, for a private tmpfs.
set -euo pipefail
binary=$(realpath "$1")

# The script runs itself again, in a mount namespace of its own.
if [ "${2:-}" != inside ]; then
    disk=$(mktemp -d)
    trap 'rmdir "$disk"' EXIT
    flags=(--mount)
    [ "$(id -u)" = 0 ] || flags+=(--map-root-user)
    unshare "${flags[@]}" bash "$0" "$binary" inside "$disk"
    exit
fi

disk=$3
mount -t tmpfs -o size=256k,nr_inodes=200 none "$disk"
cd "$disk"
mkdir .ctxlog
ctxlog() { env -i HOME="$PWD" "$binary" "$@"; }
state() { find .ctxlog -type f -exec cksum {} + | sort; }
for n in $(seq 200); do ctxlog append -shard=s -msg="entry $n" 2>/dev/null; done
ctxlog pin rule
ctxlog note one
cat /dev/zero >filler 2>/dev/null || true

before=$(state)
long=$(printf '%9000s' x)
writes=(
    'append -shard=s -msg'
    'append -shard=new -msg'
    'update -shard=s -line=1 -msg'
    'delete -shard=s -line=1 -msg'
    pin note sleep
)
for command in "${writes[@]}"; do
    status=0
    # shellcheck disable=SC2086 # The command is several words.
    message=$(ctxlog $command "$long" 2>&1) || status=$?
    if [ "$status" != 1 ] || [[ $message != *'No space left'* ]] || [ "$(state)" != "$before" ]; then
        echo "full disk: '$command' exited $status, or changed the store: $message" >&2
        exit 1
    fi
done
# A prompt that a full disk cannot take is missed aloud, even if no further file can be made.
hook() { printf '{"session_id":"%s","cwd":"%s",%s}' "$1" "$PWD" "$2" | ctxlog hook claude 2>/dev/null; }
prompt='"hook_event_name":"UserPromptSubmit","prompt":"Never push."'
hook no-blocks "$prompt"
rm filler
hook no-inodes '"hook_event_name":"SessionStart","source":"startup"' >/dev/null
mkdir empties
for n in $(seq 200); do touch "empties/$n" 2>/dev/null || break; done
hook no-inodes "$prompt"
rm -r empties
for job in no-blocks no-inodes; do
    [[ $(ctxlog wake --job "$job") == *'1 prompt could not be kept'* ]]
done

ctxlog append -shard=s -msg=later
test "$(ctxlog read -shard=s --after 0 | wc -l)" = 201
echo 'full disk: ok'
