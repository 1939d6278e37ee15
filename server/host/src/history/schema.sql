-- The replays that have been read, each with its size and the winners of its ruling.
CREATE TABLE imported (
    name TEXT PRIMARY KEY,
    version TEXT NOT NULL
) STRICT;

-- Matches are rated in the order of (started, name). A name is used again only after its replay has been deleted.
CREATE TABLE matches (
    started INTEGER NOT NULL,
    name TEXT NOT NULL,
    seconds INTEGER NOT NULL,
    map TEXT NOT NULL,
    mode TEXT NOT NULL,
    has_result INTEGER NOT NULL,
    has_ruling INTEGER NOT NULL,
    is_rated INTEGER NOT NULL,
    PRIMARY KEY (started, name)
) STRICT;

-- The last four columns are the player's rating around the match, and are NULL unless it was rated.
CREATE TABLE seats (
    started INTEGER NOT NULL,
    match_name TEXT NOT NULL,
    seat INTEGER NOT NULL,
    key BLOB,
    name TEXT NOT NULL,
    team INTEGER NOT NULL,
    has_won INTEGER NOT NULL,
    mode TEXT NOT NULL,
    points_before INTEGER,
    mu REAL,
    sigma REAL,
    matches INTEGER,
    PRIMARY KEY (started, match_name, seat)
) STRICT;
CREATE INDEX seats_by_key ON seats (key, started, match_name);

-- Each player's rating after its last rated match of a mode.
CREATE TABLE ratings (
    key BLOB NOT NULL,
    mode TEXT NOT NULL,
    name TEXT NOT NULL,
    mu REAL NOT NULL,
    sigma REAL NOT NULL,
    matches INTEGER NOT NULL,
    wins INTEGER NOT NULL,
    PRIMARY KEY (key, mode)
) STRICT;
CREATE INDEX ratings_by_points ON ratings (mode, mu - 3 * sigma DESC, key);

PRAGMA user_version = 1;
