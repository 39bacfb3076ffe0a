DROP TABLE IF EXISTS view_cursor;
DROP TABLE IF EXISTS view_runs;
DROP TABLE IF EXISTS view_conversations;
DROP TABLE IF EXISTS view_costs;
DROP TABLE IF EXISTS view_shells;
DROP TABLE IF EXISTS view_reuse;
DROP TABLE IF EXISTS view_uses;
DROP TABLE IF EXISTS view_use_days;
DROP TABLE IF EXISTS view_labels;
DROP TABLE IF EXISTS view_versions;

-- `seq` is the last line that the rebuild had. Each later one is folded as it is written.
CREATE TABLE view_cursor (seq BIGINT NOT NULL, layout TEXT NOT NULL);

CREATE TABLE view_runs (
    seq BIGINT PRIMARY KEY,
    run TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    parent TEXT,
    conversation TEXT NOT NULL,
    task TEXT NOT NULL,
    requested BOOLEAN NOT NULL,
    started BIGINT NOT NULL,
    ended BIGINT,
    completion TEXT,
    turns INTEGER NOT NULL DEFAULT 0,
    last_kind TEXT NOT NULL DEFAULT '',
    last_seq BIGINT NOT NULL DEFAULT 0,
    cost TEXT,
    -- Set when the run ends, so that a turn does not move its row in an index.
    spent BIGINT,
    tokens BIGINT,
    taken_back BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX view_runs_by_conversation ON view_runs (conversation, seq);
CREATE INDEX view_runs_by_parent ON view_runs (parent, seq) WHERE parent IS NOT NULL;
CREATE INDEX view_runs_by_completion ON view_runs (completion, seq);
CREATE INDEX view_runs_by_cost ON view_runs (spent, tokens, seq) WHERE spent IS NOT NULL;

CREATE TABLE view_conversations (id TEXT PRIMARY KEY, title TEXT NOT NULL, latest BIGINT NOT NULL UNIQUE);

CREATE TABLE view_costs (
    day TEXT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    cost TEXT NOT NULL,
    PRIMARY KEY (day, agent, model)
);

CREATE TABLE view_reuse (way TEXT PRIMARY KEY, calls BIGINT NOT NULL);

-- A class of '' counts the calls that had none.
CREATE TABLE view_shells (interpreter TEXT NOT NULL, class TEXT NOT NULL, calls BIGINT NOT NULL, PRIMARY KEY (interpreter, class));

-- A use of a skill, or of a server's tool. `server` is '' for a skill, and for a name that no server had.
CREATE TABLE view_uses (
    seq BIGINT PRIMARY KEY,
    operation TEXT NOT NULL,
    kind TEXT NOT NULL,
    server TEXT NOT NULL,
    name TEXT NOT NULL,
    part TEXT,
    digest TEXT,
    run TEXT NOT NULL,
    resident TEXT NOT NULL,
    t BIGINT NOT NULL,
    outcome TEXT NOT NULL
);
CREATE INDEX view_uses_by_operation ON view_uses (operation);
CREATE INDEX view_uses_by_name ON view_uses (kind, server, name, seq);

CREATE TABLE view_use_days (
    kind TEXT NOT NULL,
    server TEXT NOT NULL,
    name TEXT NOT NULL,
    day TEXT NOT NULL,
    uses INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    PRIMARY KEY (kind, server, name, day)
);

-- Every label that a server has had.
CREATE TABLE view_labels (label TEXT PRIMARY KEY);

-- `installed` and `source` are of the first line by which the owner installed that version.
CREATE TABLE view_versions (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    seq BIGINT NOT NULL,
    t BIGINT NOT NULL,
    run TEXT,
    installed BIGINT,
    source TEXT,
    PRIMARY KEY (name, digest)
);
