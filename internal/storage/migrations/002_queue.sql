-- It has a row from when AGX begins to make River's tables until they are whole. Unfinished tables without that row are
-- those of another program, with an older River.
postgres: CREATE TABLE agx_queue_setup (began_at BIGINT NOT NULL);
