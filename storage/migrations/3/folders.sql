-- The name on disk of each user's folder of files. It is random, so it says nothing of the user.
CREATE TABLE folders (owner TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE);
