-- Times are microseconds since 1970. JSON is kept as bytes, so that key order and NUL survive.
-- A line that begins with an engine's name and a colon is for that engine alone.

CREATE TABLE agx_conversations (
	seq         ROW_KEY,
	id          TEXT NOT NULL UNIQUE,
	owner       TEXT NOT NULL,
	created_at  BIGINT NOT NULL,
	updated_at  BIGINT NOT NULL,
	title       TEXT NOT NULL,
	model       TEXT NOT NULL,
	status      TEXT NOT NULL,
	length      BIGINT NOT NULL,
	head        BYTES NOT NULL,  -- the chain hash of all its messages
	parent      BIGINT,          -- holds the messages before the position inherited
	inherited   BIGINT NOT NULL,
	details     BYTES            -- the rest of its JSON: metadata, forked_from, unknown keys
);
CREATE INDEX agx_conversations_recent ON agx_conversations (updated_at, seq);
CREATE INDEX agx_conversations_owned ON agx_conversations (owner, updated_at, seq) WHERE owner <> '';
CREATE INDEX agx_conversations_forks ON agx_conversations (parent) WHERE parent IS NOT NULL;

CREATE TABLE agx_messages (
	seq          ROW_KEY,
	conversation BIGINT NOT NULL,
	position     BIGINT NOT NULL,
	chain        BYTES,          -- on an assistant's message: the hash of the history up to it
	postgres: words tsvector NOT NULL,
	body         BYTES NOT NULL,
	UNIQUE (conversation, position)
);
CREATE INDEX agx_messages_chain ON agx_messages (chain) WHERE chain IS NOT NULL;
postgres: CREATE INDEX agx_messages_words ON agx_messages USING gin (words) WITH (gin_pending_list_limit = 128);
sqlite: CREATE VIRTUAL TABLE agx_words USING fts5 (words, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
sqlite: CREATE TABLE agx_words_progress (indexed BIGINT NOT NULL);
sqlite: INSERT INTO agx_words_progress VALUES (0);

CREATE TABLE agx_calls (
	seq          ROW_KEY,
	conversation BIGINT NOT NULL,
	owner        TEXT NOT NULL,
	started_at   BIGINT NOT NULL,
	model        TEXT NOT NULL,
	failed       INTEGER NOT NULL,
	unpriced     INTEGER NOT NULL,
	simulated    INTEGER NOT NULL,
	input        BIGINT NOT NULL,
	cache_write  BIGINT NOT NULL,
	cache_read   BIGINT NOT NULL,
	output       BIGINT NOT NULL,
	reasoning    BIGINT NOT NULL,
	micros       BIGINT NOT NULL, -- the cost is micros / 1e6 + picos / 1e12 dollars
	picos        BIGINT NOT NULL,
	body         BYTES NOT NULL
);
CREATE INDEX agx_calls_conversation ON agx_calls (conversation, seq);
CREATE INDEX agx_calls_started ON agx_calls (started_at);

CREATE TABLE agx_blobs (
	hash BYTES PRIMARY KEY,
	data BYTES NOT NULL
);
CREATE TABLE agx_blob_uses (
	conversation BIGINT NOT NULL,
	hash         BYTES NOT NULL REFERENCES agx_blobs (hash),
	PRIMARY KEY (conversation, hash)
);
CREATE INDEX agx_blob_uses_hash ON agx_blob_uses (hash);

CREATE TABLE agx_runs (
	seq             ROW_KEY,
	id              TEXT NOT NULL UNIQUE,
	conversation    BIGINT NOT NULL,
	owner           TEXT NOT NULL,
	team            TEXT NOT NULL,
	status          TEXT NOT NULL,
	created_at      BIGINT NOT NULL,
	updated_at      BIGINT NOT NULL,
	length          BIGINT NOT NULL,
	idempotency_key TEXT,
	imported        INTEGER NOT NULL,
	managed         INTEGER NOT NULL, -- workers carry it on, not the process that started it
	holder          TEXT NOT NULL,
	epoch           BIGINT NOT NULL,
	lease_until     BIGINT NOT NULL
);
CREATE INDEX agx_runs_conversation ON agx_runs (conversation);
CREATE INDEX agx_runs_status ON agx_runs (status, seq);
CREATE UNIQUE INDEX agx_runs_idempotency ON agx_runs (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE agx_entries (
	run    BIGINT NOT NULL,
	number BIGINT NOT NULL,
	id     TEXT NOT NULL,
	body   BYTES NOT NULL,
	UNIQUE (run, number),
	UNIQUE (run, id)
);

CREATE TABLE agx_keys (
	id     TEXT PRIMARY KEY,
	hash   BYTES NOT NULL UNIQUE,
	micros BIGINT NOT NULL, -- spent so far
	picos  BIGINT NOT NULL,
	body   BYTES NOT NULL
);
