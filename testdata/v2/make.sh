#!/bin/sh
# Made agx.db and export.jsonl, with format 2 of the store. Every later version
# must read those very files, so never replace them: add a folder for a new format.
#
# It begins with the store of format 1, so that the result has migrated rows beside new ones.
#
# Usage: make.sh AGX_PROGRAM OUTPUT_FOLDER
set -eu
program=$(realpath "$1") output=$(realpath "$2") here=$(dirname "$(realpath "$0")")
work=/tmp/agx-v2 # a run stores its team file's path
mkdir "$work"
trap 'rm -r "$work"' EXIT
cd "$work"
cp "$here/team.yaml" "$here/../v1/agx.db" .

agx() { env -i PATH="$PATH" AGX_STORE=agx.db "$program" "$@"; }
waits() {
	got=0
	"$@" || got=$?
	test "$got" = 3
}
newest() { agx "$@" | awk 'NR == 2 { print $1 }'; }

# A request with settings, vectors as bytes, and spend whose conversation is gone.
agx run --simulate <<JSON
{"model": "claude-sonnet-5-5", "maxTokens": 77, "metadata": {"user": "u-1"},
 "messages": [{"role": "user", "content": "Name a river."}]}
JSON
agx embed --simulate --dimensions 512 "A river" "A lake" >/dev/null
agx run --simulate <<JSON
{"model": "gpt-6-luna", "metadata": {"user": "u-2"}, "messages": [{"role": "user", "content": "Forget this."}]}
JSON
agx delete "$(newest log)"

# A run that is cancelled, one that went on under a changed team, and one that waits.
waits agx agent run team.yaml "File this hotel" --simulate
agx agent cancel "$(newest agent list)"
sed 's/the expense/it/' team.yaml >earlier.yaml
waits agx agent run earlier.yaml "File this train" --simulate
agx agent approve "$(newest agent list)" --team team.yaml --idempotency-key click
waits agx agent run team.yaml "File this coffee" --simulate

# A key, and a run of it that is delayed because the server has no key for the provider.
key=$(agx keys create --owner shop --name desk --cap 5 --per-minute 60 | grep -o 'agx_[A-Za-z0-9]*')
env -i PATH="$PATH" AGX_STORE=agx.db "$program" serve --addr 127.0.0.1:8429 --team team.yaml 2>log &
server=$!
curl --silent --fail --retry 5 --retry-connrefused 127.0.0.1:8429/api/v1/runs \
	-H "Authorization: Bearer $key" -d '{"prompt": "File this parking"}'
until grep -q 'delayed a run' log; do sleep 0.1; done
kill "$server"
wait "$server"

agx export >"$output/export.jsonl"
test ! -s agx.db-wal
install -m 644 agx.db "$output/agx.db"
