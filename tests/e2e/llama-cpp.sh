#!/bin/bash
# Runs `learn` against a real llama.cpp server on loopback: llama-cpp.sh BINARY [FOLDER]
#
# It needs micromamba, curl and Python, and downloads the server and a model of 270 MB, so it is
# not part of .ci/run. FOLDER keeps the downloads for the next run.
set -euo pipefail

binary=$(realpath "${1:?usage: llama-cpp.sh BINARY [FOLDER]}")
here=$(dirname "$(realpath "$0")")
scratch=$(realpath "$(mktemp -d)")
downloads=$(realpath "${2:-$scratch}")
server=

clean_up() {
    if [ -n "$server" ]; then kill "$server"; fi
    rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

download() {
    local model=https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main
    if [ ! -x "$downloads/env/bin/llama-server" ]; then
        micromamba create -q -y -p "$downloads/env" -c conda-forge 'llama.cpp=*=cpu*'
    fi
    if [ -f "$downloads/model.gguf" ]; then return; fi
    for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
        curl -fsSL --create-dirs -o "$downloads/model/$file" "$model/$file"
    done
    python3 -m venv "$downloads/py"
    "$downloads/py/bin/pip" install -q gguf
    "$downloads/py/bin/python" "$here/to-gguf.py" "$downloads/model" "$downloads/partial.gguf"
    mv "$downloads/partial.gguf" "$downloads/model.gguf"
}

isolated() {
    env -i HOME="$scratch/home" PATH="$PATH" GIT_CONFIG_NOSYSTEM=1 "$@"
}

# Commits a file, after a made-up session of Claude Code that wrote it: commit FILE REQUEST
commit() {
    local common
    common="\"sessionId\":\"$1\",\"cwd\":\"$PWD\",\"timestamp\":\"$(date -u +%FT%TZ)\""
    local call="\"type\":\"tool_use\",\"id\":\"1\",\"name\":\"Write\""
    local input="\"input\":{\"file_path\":\"$PWD/$1\"}"
    cat >"$scratch/home/.claude/projects/p/$1.jsonl" <<END
{$common,"type":"user","message":{"content":"$2"}}
{$common,"type":"assistant","message":{"content":[{$call,$input}]}}
{$common,"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1"}]}}
{$common,"type":"assistant","message":{"content":[{"type":"text","text":"I wrote $1."}]}}
END
    isolated git add "$1"
    isolated git -c user.name=Test -c user.email=test@example.test commit -qm "$2"
}

download
mkdir -p "$scratch/home/.claude/projects/p" "$scratch/project"
cd "$scratch/project"
isolated git init -q
seq -f 'print("row %g")' 1000 >long.py
commit long.py "Print a thousand rows"
echo 'print("hello")' >short.py
commit short.py "Greet the user"

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
isolated "$binary" learn setup --provider llama.cpp --base-url "http://127.0.0.1:$port" --timeout 5m
# So small a model would repeat itself without end, were it not for the penalty.
env -i HOME="$scratch/home" "$downloads/env/bin/llama-server" --model "$downloads/model.gguf" \
    --host 127.0.0.1 --port "$port" --threads 1 --parallel 1 --ctx-size 2048 \
    --temp 0 --repeat-penalty 1.3 >"$scratch/server.log" 2>&1 &
server=$!
curl -s -o /dev/null --noproxy '*' --retry 30 --retry-delay 1 --retry-connrefused \
    "http://127.0.0.1:$port/health"

isolated "$binary" learn test
if isolated "$binary" learn --range HEAD 2>&1 | tee "$scratch/first"; then
    fail "the long commit did not fail"
fi
grep -q '\[1/2\].*context' "$scratch/first" || fail "the long commit failed for another reason"
grep -q '\[2/2\] ok' "$scratch/first" || fail "the short commit got no note"

isolated "$binary" learn --range HEAD 2>&1 | tee "$scratch/second"
grep -q '\[1/2\] skipped' "$scratch/second" || fail "the long commit was sent again"
isolated "$binary" knowledge
grep 'eval time' "$scratch/server.log"
echo ok
