-- A row for each line of a scene and each resident who heard it. The owner is the user whom it may quote.
CREATE TABLE scene_lines (
    resident TEXT NOT NULL,
    line BIGINT NOT NULL,
    scene TEXT NOT NULL,
    owner TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (resident, line)
);
CREATE INDEX scene_lines_by_scene ON scene_lines (scene, line);
-- The threads that the resident whom the user addresses has passed on, and who has each now.
CREATE TABLE hand_offs (
    resident TEXT NOT NULL,
    owner TEXT NOT NULL,
    thread TEXT NOT NULL,
    holder TEXT NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (resident, owner, thread)
);
