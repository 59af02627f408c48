#!/bin/sh
# Made agx.db and export.jsonl, with version 1 of the store. Every later version
# must read those very files, so never replace them: add a folder for a new version.
#
# Usage: make.sh AGX_PROGRAM OUTPUT_FOLDER
set -eu
program=$(realpath "$1") output=$(realpath "$2") here=$(dirname "$(realpath "$0")")
work=/tmp/agx-v1 # a run stores its team file's path
mkdir "$work"
trap 'rm -r "$work"' EXIT
cd "$work"
cp "$here/team.yaml" .

agx() { env -i PATH="$PATH" AGX_STORE=agx.db "$program" "$@"; }
exits() {
	want=$1 got=0
	shift
	"$@" || got=$?
	test "$got" = "$want"
}

agx ask --simulate --no-store --image "A kite" </dev/null
agx run --simulate <<EOF
{"model": "claude-sonnet-5-5", "reasoning": "low", "files": [{"path": "image-1.png"}],
 "messages": [{"role": "user", "content": "What is this? 🪁 \\u0000 12345678901234567890"}]}
EOF
agx ask --simulate --continue --model gpt-6-luna "And its colour?" </dev/null
agx ask --simulate --continue --fork-at 2 "And its size?" </dev/null
exits 1 agx run --simulate <<EOF
{"model": "gpt-6-luna", "messages": [{"role": "user", "content": "This fails."}], "providerOptions": {"openai": {"no_such_key": 1}}}
EOF
agx embed --simulate --dimensions 4 "A kite"

# A quarter of a second of silence.
printf 'RIFF\364\007\0\0WAVEfmt \020\0\0\0\1\0\1\0\100\037\0\0\100\037\0\0\1\0\010\0data\320\007\0\0' >silence.wav
head -c 2000 /dev/zero | tr '\0' '\200' >>silence.wav
agx transcribe --simulate silence.wav

exits 3 agx agent run team.yaml "File this lunch" --simulate --value tenant=acme
agx agent approve "$(agx agent list | awk 'NR == 2 { print $1 }')"
exits 3 agx agent run team.yaml "File this taxi" --simulate --file image-1.png

agx export >"$output/export.jsonl"
test ! -s agx.db-wal
install -m 644 agx.db "$output/agx.db"
