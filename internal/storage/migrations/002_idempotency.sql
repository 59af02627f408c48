-- The idempotency keys of the HTTP server. idempotency.go explains them.
CREATE TABLE agx_idempotency (
	id          BYTES PRIMARY KEY,
	input       BYTES NOT NULL,
	expires_at  BIGINT NOT NULL,
	token       TEXT NOT NULL,
	holder      TEXT NOT NULL,
	alive_until BIGINT NOT NULL,
	outcome     BYTES            -- NULL while its request is in flight
);
CREATE INDEX agx_idempotency_expiry ON agx_idempotency (expires_at);
