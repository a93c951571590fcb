-- "sqlite3 scratch.db < make.sql" makes opencode.db and its log, as they are while a program has them open.
PRAGMA page_size = 512;
PRAGMA journal_mode = WAL;
CREATE TABLE session (`id` text PRIMARY KEY, `directory` text DEFAULT 'a, (b', `title` text, CHECK (id <> ''));
CREATE TABLE message (id text PRIMARY KEY, session_id text, data text);
CREATE TABLE part (id text, message_id text, session_id text, data text);
CREATE INDEX part_session ON part (session_id, id);
CREATE TABLE numbers (kind text, n integer);
CREATE INDEX numbers_kind ON numbers (kind);
INSERT INTO numbers SELECT value % 7, (value - 150) * 100000 FROM generate_series(1, 300);
INSERT INTO session VALUES ('ses_1', '/src/my.app', 'Old'), ('ses_empty', '/src/my.app', 'Empty');
ALTER TABLE session ADD COLUMN parent_id text;
INSERT INTO message VALUES ('m2', 'ses_1', '{"role":"assistant"}'), ('m1', 'ses_1', '{"role":"user"}');
INSERT INTO part VALUES ('p1', 'm1', 'ses_1', '{"type":"text","padding":"' || printf('%.3000c', 'x') || '","text":"hello"}');
PRAGMA wal_checkpoint(TRUNCATE);
INSERT INTO part VALUES ('p2', 'm2', 'ses_1', '{"type":"text","text":"from the log"}');
UPDATE session SET title = 'New' WHERE id = 'ses_1';
.shell cp scratch.db opencode.db && cp scratch.db-wal opencode.db-wal
