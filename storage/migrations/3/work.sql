-- How much each resident did on each day, by its own clock. It holds no user's name or words.
CREATE TABLE work_days (
    resident TEXT NOT NULL,
    day TEXT NOT NULL,
    requests BIGINT NOT NULL,
    tool_calls BIGINT NOT NULL,
    failed_calls BIGINT NOT NULL,
    model_calls BIGINT NOT NULL,
    PRIMARY KEY (resident, day)
);
