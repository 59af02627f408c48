-- The ways in which a gateway's client may refer to a stored reply. recall.go explains them.
CREATE TABLE agx_handles (
	seq          ROW_KEY,
	handle       BYTES NOT NULL,
	conversation BIGINT NOT NULL REFERENCES agx_conversations (seq) ON DELETE CASCADE,
	position     BIGINT NOT NULL,
	span         BIGINT NOT NULL,
	size         BIGINT NOT NULL,
	heritable    INTEGER NOT NULL,
	run          TEXT NOT NULL,
	said         BYTES
);
CREATE INDEX agx_handles_handle ON agx_handles (handle, seq);
CREATE INDEX agx_handles_conversation ON agx_handles (conversation, handle);

-- SQLite's connections do not enforce foreign keys. The database does the cascading, and not AGX, so that it also
-- happens when a process of version 1 deletes a conversation.
sqlite: CREATE TRIGGER agx_conversations_cascade AFTER DELETE ON agx_conversations
sqlite: 	BEGIN DELETE FROM agx_handles WHERE conversation = OLD.seq; END;
