-- A procedure is one user's. An owner of '' means that the home's owner made it with no user, for all users.
CREATE TABLE owned_procedures (
    resident TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    turn BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (resident, owner, name)
);
INSERT INTO owned_procedures SELECT resident, name, owner, turn, body FROM procedures;
DROP TABLE procedures;
ALTER TABLE owned_procedures RENAME TO procedures;
CREATE INDEX procedures_by_name ON procedures (resident, name, turn);
-- The requests that the apprentice left to the model only for want of the owner's leave.
ALTER TABLE tallies ADD COLUMN withheld BIGINT NOT NULL DEFAULT 0;
