-- Where each cell went. Its link is 'made' for a turn whose message made it, and 'seen' where it was in view.
CREATE TABLE provenance (
    resident TEXT NOT NULL,
    owner TEXT NOT NULL,
    thread TEXT NOT NULL,
    link TEXT NOT NULL,
    cell TEXT NOT NULL,
    turn BIGINT NOT NULL,
    PRIMARY KEY (resident, owner, thread, link, cell, turn)
) $clustered;
CREATE INDEX provenance_by_cell ON provenance (cell);
