# Records each attempt. The first to find a trap set stays in the tool until the test lets it go.
echo "$AGX_IDEMPOTENCY_KEY" >>"$1.began"
if [ -e "$1.trap" ] && mv "$1.trap" "$1.caught" 2>/dev/null; then
  echo "$AGX_IDEMPOTENCY_KEY" >"$1.caught"
  while [ -s "$1.caught" ]; do sleep 0.1; done
fi
sleep 0.2
echo done
