#!/bin/sh
# Installs ctxlog in each of four ways into a temporary folder, and runs the main job with each binary.
# The install from git is of the last commit. The wheel needs maturin on PATH.
set -eu

top=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# These builds show that the source is whole, which needs no optimising. They share their dependencies, but cargo
# would take one copy's ctxlog for another's.
copies=${CARGO_TARGET_DIR:-target}/installs
install_copy() {
    cargo clean --quiet --package ctxlog --target-dir "$copies"
    cargo install --locked --debug --target-dir "$copies" "$@"
}

cd "$top"
cargo install --locked --root "$folder/path" --path .

git clone -q . "$folder/clone"
install_copy --root "$folder/git" --git "file://$folder/clone"

cargo package --locked --no-verify --allow-dirty --target-dir "$folder"
mkdir "$folder/unpacked"
tar -xzf "$folder"/package/ctxlog-*.crate -C "$folder/unpacked" --strip-components 1
install_copy --root "$folder/crate" --path "$folder/unpacked"

cargo clean --quiet --package ctxlog --target-dir "$copies"
CARGO_TARGET_DIR=$copies scripts/build-dist.sh wheel "$folder/wheels" dev
/usr/bin/python3 -m venv "$folder/wheel"
"$folder/wheel/bin/pip" install --quiet --no-index "$folder"/wheels/ctxlog-*.whl

# A binary must need nothing of the source that it was built from.
rm -rf "$folder/clone" "$folder/unpacked"
cd "$folder"
for way in path git crate wheel; do
    "$top/scripts/demo.sh" "$way/bin/ctxlog" >/dev/null
    mkdir -p "$way/home/.claude"
    env -i HOME="$folder/$way/home" "$way/bin/ctxlog" install -type=claude
    cmp "$way/home/.claude/skills/ctxlog/SKILL.md" "$top/skills/ctxlog/SKILL.md"
    echo "ok: the binary from $way runs the main job"
done
