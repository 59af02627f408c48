-- The reply cache. reply.go explains it.
CREATE TABLE agx_replies (
	id         TEXT PRIMARY KEY,
	owner      TEXT NOT NULL,
	created_at BIGINT NOT NULL,
	expires_at BIGINT NOT NULL,
	begins     BIGINT NOT NULL,
	ends       BIGINT NOT NULL,
	body       BYTES NOT NULL
);
CREATE INDEX agx_replies_expiry ON agx_replies (expires_at);
CREATE INDEX agx_replies_order ON agx_replies (begins);

-- The cached reply that a call gave or got, until its conversation is deleted.
ALTER TABLE agx_calls ADD COLUMN reply TEXT;
