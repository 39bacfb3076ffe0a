DROP TABLE IF EXISTS view_cursor;
DROP TABLE IF EXISTS view_runs;
DROP TABLE IF EXISTS view_conversations;
DROP TABLE IF EXISTS view_costs;
DROP TABLE IF EXISTS view_shells;
DROP TABLE IF EXISTS view_search;

CREATE TABLE view_cursor (seq BIGINT NOT NULL, layout TEXT NOT NULL);

CREATE TABLE view_runs (
    seq INTEGER PRIMARY KEY,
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
    tokens BIGINT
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

-- A class of '' counts the calls that had none.
CREATE TABLE view_shells (interpreter TEXT NOT NULL, class TEXT NOT NULL, calls BIGINT NOT NULL, PRIMARY KEY (interpreter, class));

-- It holds no copy of the text. A row's id is its run's seq.
CREATE VIRTUAL TABLE view_search USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2');
