-- Two tables of lessons become one. storage/upgrades.py converts their rows and drops them.
ALTER TABLE lessons RENAME TO argument_lessons;
-- A request with its right call, or a note.
-- The label is a tool, a procedure, '' for no call, or '?' for the model's own.
-- The key is a digest of the owner and the request, and the fingerprint one of the tool's description.
CREATE TABLE lessons (
    resident TEXT NOT NULL,
    key BIGINT NOT NULL,
    label TEXT NOT NULL,
    source TEXT NOT NULL,
    owner TEXT NOT NULL,
    fingerprint BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    body TEXT NOT NULL,
    shared INTEGER NOT NULL DEFAULT 0,
    helped BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    failures_in_a_row BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (resident, key, label, source)
);
CREATE INDEX lessons_by_label ON lessons (resident, label, turn);
-- The weights have a new layout, and are fitted again from the lessons.
DELETE FROM fits;
CREATE INDEX lessons_by_source ON lessons (resident, source, turn);
