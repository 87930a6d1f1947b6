-- The messages of each chat under /v1, as its client last showed them. A row holds hashes and no words, so it
-- outlasts forgetting: the client's copy of a forgotten turn is then neither stored nor carried out again.
CREATE TABLE chat_lines (
    resident TEXT NOT NULL,
    owner TEXT NOT NULL,
    thread TEXT NOT NULL,
    place INTEGER NOT NULL,
    role TEXT NOT NULL,
    digest BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    said DOUBLE PRECISION NOT NULL,
    origin TEXT NOT NULL,
    effect INTEGER NOT NULL,
    run TEXT NOT NULL,
    opening BIGINT NOT NULL,
    nudge BIGINT NOT NULL,
    PRIMARY KEY (resident, owner, thread, place)
);
CREATE INDEX chat_lines_by_digest ON chat_lines (resident, owner, digest, effect, said);
