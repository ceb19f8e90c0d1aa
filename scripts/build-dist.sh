#!/bin/sh
# Builds the binary that is published, as target/dist/ctxlog.
set -eu
cd "$(dirname "$0")/.."

# A profile cannot ask for static linking. With it, the loader has nothing to do at a start.
case $(rustc --print host-tuple) in
*-linux-gnu) set -- -C target-feature=+crt-static -C relocation-model=static ;;
*) set -- ;;
esac
cargo rustc --locked --profile dist --bin ctxlog -- "$@"
