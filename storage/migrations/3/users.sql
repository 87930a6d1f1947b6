-- Each user's time zone and language, either of which may be empty.
CREATE TABLE users (owner TEXT PRIMARY KEY, timezone TEXT NOT NULL, language TEXT NOT NULL);
-- What the model consumed on each day, by UTC. The owner '' has the sum of all, which outlasts an erasure.
CREATE TABLE spending (
    day TEXT NOT NULL,
    owner TEXT NOT NULL,
    resident TEXT NOT NULL,
    calls BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, owner, resident)
);
-- When each user's messages of the last minute came, as a JSON list. It is kept only under a limit.
CREATE TABLE message_times (owner TEXT PRIMARY KEY, times TEXT NOT NULL);
