-- The lines of batches. batch.go explains them.
CREATE TABLE agx_batch_lines (
	conversation BIGINT NOT NULL REFERENCES agx_conversations (seq) ON DELETE CASCADE,
	number       BIGINT NOT NULL,
	file         TEXT NOT NULL,
	state        TEXT NOT NULL,
	submission   BIGINT NOT NULL, -- which of the batch's submissions to a provider has it, counted from 1, or 0
	request      BYTES,           -- NULL if the line could not be read
	result       BYTES,           -- the response or the error, and NULL until the line has ended
	PRIMARY KEY (conversation, number)
);
CREATE INDEX agx_batch_lines_state ON agx_batch_lines (conversation, state, submission, number);

-- SQLite's connections do not enforce foreign keys, so this does the cascading.
sqlite: CREATE TRIGGER agx_conversations_cascade_lines AFTER DELETE ON agx_conversations
sqlite: 	BEGIN DELETE FROM agx_batch_lines WHERE conversation = OLD.seq; END;

-- The number of the batch's line that a call was made for, or 0.
ALTER TABLE agx_calls ADD COLUMN line BIGINT NOT NULL DEFAULT 0;
