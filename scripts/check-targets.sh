#!/bin/bash
# usage: check-targets.sh [TARGET]...
# Type-checks the library and the binary for other systems, with Rust from conda-forge. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- x86_64-pc-windows-msvc aarch64-apple-darwin

# This is the version for which conda-forge has the standard library of both.
version=1.96.0
folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/cross")
if [ ! -x "$folder/rust/bin/cargo" ]; then
    micromamba create --quiet -y -p "$folder/rust" -c conda-forge "rust=$version" \
        "rust-std-x86_64-pc-windows-msvc=$version" "rust-std-aarch64-apple-darwin=$version"
fi

# Some dependencies compile C, for which the other systems' headers are not to be had. A check links
# nothing, so their compiler and archiver only have to leave the files that they are asked for.
cat > "$folder/no-c" <<'SCRIPT'
#!/bin/sh
previous=
for word; do
    case $previous in -o | cq | crs | cqD) : > "$word" ;; esac
    case $word in -Fo?*) : > "${word#-Fo}" ;; -out:*) : > "${word#-out:}" ;; esac
    previous=$word
done
SCRIPT
chmod +x "$folder/no-c"

for target; do
    name=${target//-/_}
    env "PATH=$folder/rust/bin:$PATH" "CC_$name=$folder/no-c" "AR_$name=$folder/no-c" \
        AWS_LC_SYS_PREBUILT_NASM=1 "CARGO_TARGET_${name^^}_RUSTFLAGS=-D warnings" \
        cargo check --locked --target "$target" --target-dir "$folder"
    echo "ok: the code is well-typed for $target"
done
