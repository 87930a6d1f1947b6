-- The few things of each day that a resident finds worth telling. It holds no user's words.
CREATE TABLE diary (
    resident TEXT NOT NULL,
    happened DOUBLE PRECISION NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    project TEXT NOT NULL,
    PRIMARY KEY (resident, happened)
) $clustered;
-- What the owner has changed while the universe ran: a 'closed' world, or an 'added' or 'removed' resident.
-- The name is in lower case for a resident, and only an added one has a sheet.
CREATE TABLE setting_changes (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    made BIGINT NOT NULL,
    sheet TEXT NOT NULL,
    PRIMARY KEY (kind, name)
);
-- How a resident regards a user (the owner) or a colleague, from -1 to 1. The other of the two is empty.
CREATE TABLE regard (
    resident TEXT NOT NULL,
    owner TEXT NOT NULL,
    colleague TEXT NOT NULL,
    level DOUBLE PRECISION NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (resident, owner, colleague)
);
