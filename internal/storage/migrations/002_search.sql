-- The words of messages that are in no conversation. passage.go explains them. A row has either a call or a run.
CREATE TABLE agx_passages (
	seq  ROW_KEY,
	call BIGINT REFERENCES agx_calls (seq) ON DELETE CASCADE,
	run  BIGINT REFERENCES agx_runs (seq) ON DELETE CASCADE,
	postgres: words TSVECTOR NOT NULL
	sqlite: words TEXT NOT NULL
);
CREATE INDEX agx_passages_call ON agx_passages (call) WHERE call IS NOT NULL;
CREATE INDEX agx_passages_run ON agx_passages (run) WHERE run IS NOT NULL;
postgres: CREATE INDEX agx_passages_words ON agx_passages USING gin (words) WITH (gin_pending_list_limit = 128);

-- With secure-delete a deleted row's words leave the index at once, and not at its next merge.
sqlite: CREATE VIRTUAL TABLE agx_passage_words USING fts5 (
sqlite: 	words, content = agx_passages, content_rowid = seq, detail = none, columnsize = 0, tokenize = ascii);
sqlite: INSERT INTO agx_passage_words (agx_passage_words, rank) VALUES ('secure-delete', 1);
sqlite: CREATE TRIGGER agx_passages_index AFTER INSERT ON agx_passages
sqlite: 	BEGIN INSERT INTO agx_passage_words (rowid, words) VALUES (NEW.seq, NEW.words); END;
sqlite: CREATE TRIGGER agx_passages_unindex AFTER DELETE ON agx_passages BEGIN
sqlite: 	INSERT INTO agx_passage_words (agx_passage_words, rowid, words) VALUES ('delete', OLD.seq, OLD.words); END;

-- SQLite's connections do not enforce foreign keys, so these do the cascading.
sqlite: CREATE TRIGGER agx_calls_cascade AFTER DELETE ON agx_calls
sqlite: 	BEGIN DELETE FROM agx_passages WHERE call = OLD.seq; END;
sqlite: CREATE TRIGGER agx_runs_cascade AFTER DELETE ON agx_runs
sqlite: 	BEGIN DELETE FROM agx_passages WHERE run = OLD.seq; END;

-- Whether the call's input, if it has one, is among the passages. A process of version 1 leaves it 0.
ALTER TABLE agx_calls ADD COLUMN searchable INTEGER NOT NULL DEFAULT 0;
CREATE INDEX agx_calls_unsearchable ON agx_calls (searchable) WHERE failed <> 0 AND searchable = 0;
CREATE INDEX agx_calls_failed ON agx_calls (conversation) WHERE failed <> 0;

-- How many messages the run's conversation had before it. A process of version 1 leaves it NULL.
ALTER TABLE agx_runs ADD COLUMN history BIGINT;
-- How many it had once the run had last added to it. It is NULL until the run adds more than it began with.
ALTER TABLE agx_runs ADD COLUMN reach BIGINT;
CREATE INDEX agx_runs_history ON agx_runs (conversation, history, seq);
CREATE INDEX agx_runs_owned ON agx_runs (owner, seq) WHERE owner <> '';
