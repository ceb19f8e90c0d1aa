#!/bin/bash
# usage: older-release.sh BINARY OLDER_BINARY
# A clone that runs an older release must sync both ways with one that runs this build. Needs jq.
set -euo pipefail
if [ $# != 2 ] || [ ! -f "$1" ] || [ ! -f "$2" ]; then
    echo 'usage: older-release.sh BINARY OLDER_BINARY' >&2
    exit 2
fi
if cmp -s "$1" "$2"; then
    echo 'older release: the two binaries are the same' >&2
    exit 2
fi
top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
mkdir "$top/bin" "$top/home"
ln -s "$(realpath "$1")" "$top/bin/new"
ln -s "$(realpath "$2")" "$top/bin/old"
cd "$top"

isolated() { env -i PATH="$PATH" HOME="$top/home" GIT_CONFIG_NOSYSTEM=1 "$@" </dev/null; }

# Runs the binary $1 in the clone $2. Its stderr is shown only if it fails.
run_in() {
    (cd "$2" && isolated "$top/bin/$1" "${@:3}" 2>"$top/stderr") || {
        cat "$top/stderr" >&2
        return 1
    }
}

# Each clone is named after the binary that it runs.
ctxlog() { run_in "$1" "$@"; }

expect() {
    if [ "$2" != "$3" ]; then
        echo "older release: $1: expected '$2', got '$3'" >&2
        exit 1
    fi
}

# Nothing that either release sends may be refused or held back.
sync_both() {
    for clone in old new old; do
        report=$(ctxlog "$clone" sync --yes --share notes --json)
        expect "problems of $clone" '[]' "$(jq -c '.warnings + .held' <<<"$report")"
    done
}

# Both clones must print these values of a field, in any order.
expect_in_both() {
    local what=$1 expected=$2 field=$3
    sync_both
    for clone in old new; do
        rows=$(ctxlog "$clone" "${@:4}" --json)
        expect "$what in $clone" "$expected" "$(jq -rs "map($field) | sort | join(\" \")" <<<"$rows")"
    done
}

id_of() { ctxlog "$1" read -shard="$2" --json | jq -r --arg msg "$3" 'select(.msg == $msg).id'; }
woken() { ctxlog "$1" wake -shard="$2" --json | jq -r '.shard | map(.msg | split(";")[0]) | join(", ")'; }

check_entries() {
    local one=$1 other=$2 shard=entries/$1
    for msg in a b c; do ctxlog "$one" append -shard="$shard" -msg="$msg"; done
    ctxlog "$other" append -shard="$shard" -msg=d
    expect_in_both appends 'a b c d' .msg read -shard="$shard"
    ctxlog "$other" delete -shard="$shard" --id "$(id_of "$other" "$shard" a)"
    ctxlog "$one" update -shard="$shard" --id "$(id_of "$one" "$shard" d)" -msg=e
    expect_in_both 'a delete and an update' 'b c e' .msg read -shard="$shard"
    ctxlog "$one" clear -shard="$shard"
    ctxlog "$other" append -shard="$shard" -msg=f
    expect_in_both 'a clear' f .msg read -shard="$shard"
}

check_folds() {
    local one=$1 other=$2 shard=folds/$1
    ctxlog "$one" append -shard="$shard" -agent="$one" -msg=counted
    ctxlog "$other" append -shard="$shard" -agent="$other" -msg=unseen
    ctxlog "$one" sleep first -shard="$shard" >/dev/null
    expect_in_both 'a fold' 1 '.fold.entries // empty' read -shard="$shard"
    expect "the wake-up after a fold of $one" 'SLEEP: first, unseen' "$(woken new "$shard")"
    ctxlog new sleep second -shard="$shard" >/dev/null
    ctxlog new append -shard="$shard" -msg=later
    sync_both
    for clone in old new; do
        expect "the second wake-up in $clone" 'SLEEP: second, later' "$(woken "$clone" "$shard")"
    done
}

check_worklog() {
    local one=$1 other=$2
    ctxlog "$one" activity start "$one" --path src/a.rs >/dev/null
    ctxlog "$other" activity start "$other" --path src/b.rs >/dev/null
    expect_in_both activities 'new old' .title activity list
    ctxlog "$one" activity 'done' >/dev/null
    expect_in_both 'the end of an activity' "$other" .title activity list
    ctxlog "$other" activity 'done' >/dev/null
    id=$(ctxlog "$one" notable add Frozen --json | jq -r .id)
    expect_in_both 'a notable' "$id" .id notable list
    ctxlog "$other" notable resolve "$id" >/dev/null
    expect_in_both 'a resolved notable' '' .id notable list
}

write_note() {
    local folder=$1/.ctxlog/.local/knowledge/2026-01/31/.data
    isolated git -C "$1" commit -q --allow-empty -m "$1"
    mkdir -p "$folder"
    jq -n --arg sha "$(isolated git -C "$1" rev-parse HEAD)" --arg subject "$1" \
        '{$sha, $subject, authoredAt: "2026-01-31T09:00:00Z", body: "Why"}' >"$folder/$1.json"
}

# One clone is used by each release in turn, and stays the same clone.
check_upgrade() {
    ctxlog old activity start Before >/dev/null
    ctxlog old append -shard=upgrade -msg=a
    ctxlog old sync
    run_in new old append -shard=upgrade -msg=b
    run_in new old sync
    expect 'untracked files after an upgrade' '' "$(isolated git -C old status --porcelain)"
    run_in new old activity 'done' >/dev/null
    run_in new old sync
    ctxlog old append -shard=upgrade -msg=c
    expect_in_both 'an upgrade and back' 'a b c' .msg read -shard=upgrade
    expect_in_both 'an activity from before the upgrade' '' .title activity list
}

isolated git config --global user.name Test
isolated git config --global user.email test@example.test
isolated git init -q --bare -b main hub
for clone in old new; do
    isolated git init -q -b main "$clone"
    isolated git -C "$clone" remote add origin "$top/hub"
    write_note "$clone"
done

expect_in_both notes 'new old' .subject knowledge
for check in check_entries check_folds check_worklog; do
    "$check" old new
    "$check" new old
done
check_upgrade
for clone in old new; do ctxlog "$clone" doctor >/dev/null; done
echo 'older release: ok'
