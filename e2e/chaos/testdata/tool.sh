# Records each attempt with its worker, and takes long enough to be caught in the act.
echo "$AGX_IDEMPOTENCY_KEY $PPID" >>"$1.began"
sleep 0.5
echo done
