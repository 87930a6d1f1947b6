-- The turns become transcripts, one for each thread. The thread '' is the one that was given no name.
ALTER TABLE turns ADD COLUMN thread TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN delivered INTEGER NOT NULL DEFAULT 0;
CREATE INDEX turns_by_thread ON turns (resident, owner, thread, delivered, turn);
CREATE TABLE summaries (
    resident TEXT NOT NULL,
    owner TEXT NOT NULL,
    thread TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (resident, owner, thread)
);
-- A scheduled task and a resident's own goal are in no thread.
ALTER TABLE runs ADD COLUMN thread TEXT;
CREATE INDEX runs_waiting ON runs (resident, owner, thread) WHERE status IN ('needs_input', 'needs_approval');
-- The model sees results now, so nothing needs their field names.
DROP TABLE shapes;
