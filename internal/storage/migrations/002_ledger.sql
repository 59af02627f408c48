-- The table of calls is also the ledger. When a conversation is deleted its calls keep their rows, with the
-- conversation 0 and an empty body. So a call costs one write, and a process of version 1 that is still running adds to
-- the ledger without knowing of it.
ALTER TABLE agx_calls ADD COLUMN id TEXT NOT NULL DEFAULT '';
ALTER TABLE agx_calls ADD COLUMN provider TEXT NOT NULL DEFAULT '';
ALTER TABLE agx_calls ADD COLUMN run TEXT NOT NULL DEFAULT '';
ALTER TABLE agx_calls ADD COLUMN api_key TEXT NOT NULL DEFAULT '';
ALTER TABLE agx_calls ADD COLUMN team TEXT NOT NULL DEFAULT '';
-- A JSON object of strings.
ALTER TABLE agx_calls ADD COLUMN metadata TEXT;
-- The id of the conversation that it was in, once that is deleted.
ALTER TABLE agx_calls ADD COLUMN former TEXT;
CREATE INDEX agx_calls_former ON agx_calls (former) WHERE former IS NOT NULL;

-- When the requests that a key has made so far will have been paid off, at its rate.
ALTER TABLE agx_keys ADD COLUMN paced_until BIGINT NOT NULL DEFAULT 0;
-- What a key has spent on the day in UTC that begins at counted_day, and in that day's month. Its micros and picos go on
-- counting all that it ever spent.
ALTER TABLE agx_keys ADD COLUMN counted_day BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agx_keys ADD COLUMN day_micros BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agx_keys ADD COLUMN day_picos BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agx_keys ADD COLUMN month_micros BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agx_keys ADD COLUMN month_picos BIGINT NOT NULL DEFAULT 0;

-- The primary key is the only index, so that on SQLite a reservation writes one page.
CREATE TABLE agx_reservations (
	id         TEXT NOT NULL,
	api_key    TEXT NOT NULL,
	holder     TEXT NOT NULL,
	created_at BIGINT NOT NULL,
	micros     BIGINT NOT NULL,
	picos      BIGINT NOT NULL,
	-- The rest is for the call's line in the ledger, should it be cut. The owner is NULL if a run's journal sees to that.
	owner      TEXT,
	provider   TEXT NOT NULL,
	model      TEXT NOT NULL,
	metadata   TEXT,
	PRIMARY KEY (api_key, id)
)
sqlite: WITHOUT ROWID
;

-- One row, which is written to learn whether the store can be.
CREATE TABLE agx_probe (written_at BIGINT NOT NULL);
INSERT INTO agx_probe VALUES (0);
