#!/bin/sh
# usage: build-dist.sh [wheel FOLDER [PROFILE]]
# Builds the binary that is published, as target/dist/ctxlog; or with maturin, a wheel of it in FOLDER.
set -eu
cd "$(dirname "$0")/.."

if [ "${1:-}" = wheel ]; then
    set -- maturin build --locked --profile "${3:-dist}" --out "$2" --
else
    set -- cargo rustc --locked --profile dist --bin ctxlog --
fi

# A profile cannot ask for static linking. With it, the loader has nothing to do at a start.
case $(rustc --print host-tuple) in
*-linux-gnu) set -- "$@" -C target-feature=+crt-static -C relocation-model=static ;;
esac
"$@"
