-- The runs that a worker may have to take up, by their time. due.go repeats the condition word for word, as SQLite needs.
CREATE INDEX agx_runs_due ON agx_runs (team, due_at, seq)
	WHERE managed = 1 AND (status IN ('queued', 'running') OR status = 'waiting' AND due_at > 0);

-- With it, an owner's few open runs are found without going through the many of others that sleep.
CREATE INDEX agx_runs_owned_status ON agx_runs (owner, status, seq) WHERE owner <> '';
