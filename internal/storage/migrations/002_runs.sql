-- A queued run is not offered to workers before this time.
ALTER TABLE agx_runs ADD COLUMN due_at BIGINT NOT NULL DEFAULT 0;
-- A digest of the team's definition that the run last went on under.
ALTER TABLE agx_runs ADD COLUMN team_version TEXT NOT NULL DEFAULT '';
-- What a list shows, as JSON. Details seldom change, and the summary does with each entry.
ALTER TABLE agx_runs ADD COLUMN details BYTES;
ALTER TABLE agx_runs ADD COLUMN summary BYTES;

-- What drives the run, and the run that started it. Every run is a team's, with no parent, but these are here so that
-- other runs will need no change to this table.
ALTER TABLE agx_runs ADD COLUMN kind TEXT NOT NULL DEFAULT 'team';
ALTER TABLE agx_runs ADD COLUMN parent BIGINT;
CREATE INDEX agx_runs_children ON agx_runs (parent) WHERE parent IS NOT NULL;

CREATE TABLE agx_attempts (
	run         BIGINT NOT NULL,
	action      TEXT NOT NULL,
	holder      TEXT NOT NULL,
	alive_until BIGINT NOT NULL,
	program     TEXT NOT NULL,
	PRIMARY KEY (run, action, holder)
);

CREATE TABLE agx_workers (
	id           TEXT NOT NULL,
	team         TEXT NOT NULL,
	team_version TEXT NOT NULL,
	holder       TEXT NOT NULL,
	alive_until  BIGINT NOT NULL,
	PRIMARY KEY (id, team)
);

-- A process of version 1 skips the entries that it does not know, so it must not take or fail a run that a later one
-- has had. Either moves the epoch on. Later versions then set own_epoch to the same, which that one cannot do.
ALTER TABLE agx_runs ADD COLUMN own_epoch BIGINT;
sqlite: CREATE TRIGGER agx_runs_fence BEFORE UPDATE OF epoch ON agx_runs
sqlite: 	WHEN NEW.epoch <> OLD.epoch AND NEW.epoch <> NEW.own_epoch AND NEW.status <> 'cancelled'
sqlite: 	BEGIN SELECT RAISE(ABORT, 'this run needs a newer version of AGX'); END;
postgres: CREATE FUNCTION agx_runs_fence() RETURNS trigger LANGUAGE plpgsql
postgres: 	AS $$ BEGIN RAISE EXCEPTION 'this run needs a newer version of AGX'; END $$;
postgres: CREATE TRIGGER agx_runs_fence BEFORE UPDATE OF epoch ON agx_runs FOR EACH ROW
postgres: 	WHEN (NEW.epoch <> OLD.epoch AND NEW.epoch <> NEW.own_epoch AND NEW.status <> 'cancelled')
postgres: 	EXECUTE FUNCTION agx_runs_fence();
