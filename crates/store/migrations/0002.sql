-- From format 1. `schema.sql` says what each table and column is for.

-- conversations: a folder and a model of its own. With none, its agent's.
ALTER TABLE conversations ADD COLUMN workspace TEXT;
ALTER TABLE conversations ADD COLUMN model TEXT;
ALTER TABLE conversations ADD COLUMN instructions TEXT;
ALTER TABLE entries ADD COLUMN said TEXT;
-- The owner's name for a conversation, and whether it stays at the top of the list.
CREATE TABLE labels (conversation TEXT PRIMARY KEY REFERENCES conversations (id), title TEXT, pinned BOOLEAN NOT NULL);

-- memory: what the profile holds is in every prompt for its audience.
ALTER TABLE memories ADD COLUMN profile BOOLEAN NOT NULL DEFAULT false;
CREATE INDEX memories_in_profile ON memories (agent) WHERE profile;
-- It begins with the newest short facts that an agent was asked to remember, as far as they fill half of it.
UPDATE memories SET profile = true WHERE id IN (
    SELECT source FROM (
        SELECT p.source, sum(octet_length(c.text)) OVER (PARTITION BY p.agent, p.audience ORDER BY p.id DESC) AS bytes
        FROM memories m JOIN passages p ON p.source = m.id JOIN content c ON c.locator = p.text
        WHERE m.kind = 'assertion' AND p.corpus = 'memory' AND p.origin = 'real' AND p."current"
            AND EXISTS (SELECT 1 FROM passages f WHERE f.source = m.id AND f.run IS NOT NULL)
            AND NOT p.marked AND p.until IS NULL AND octet_length(c.text) <= 500
    ) AS facts WHERE bytes <= 2000
);

-- grants: the last line before a conversation was marked.
ALTER TABLE marks ADD COLUMN since BIGINT NOT NULL DEFAULT 0;
ALTER TABLE marks ADD COLUMN run TEXT;
UPDATE marks SET run = (SELECT max(id) FROM runs WHERE conversation = marks.conversation);
CREATE TABLE addresses (root TEXT NOT NULL, digest BYTEA NOT NULL, given BOOLEAN NOT NULL, PRIMARY KEY (root, digest));
CREATE TABLE address_scans (root TEXT PRIMARY KEY, through BIGINT NOT NULL, files_changed BOOLEAN NOT NULL);
-- Format 1 does not say which messages were forwarded, so a conversation that is marked already starts afresh.
INSERT INTO address_scans
SELECT DISTINCT c.root, h.seq, true FROM marks m JOIN conversations c ON c.id = m.conversation CROSS JOIN ledger_head h;
CREATE TABLE forwarded (text TEXT PRIMARY KEY);
CREATE TABLE run_approvals (root TEXT NOT NULL, need TEXT NOT NULL, PRIMARY KEY (root, need));

-- events: the owner has written or approved its check, as it is now.
ALTER TABLE sources ADD COLUMN check_approved BOOLEAN NOT NULL DEFAULT false;
UPDATE sources SET check_approved = true WHERE made_by = 'person';

CREATE TABLE omissions (conversation TEXT NOT NULL, binding TEXT NOT NULL, omitted TEXT NOT NULL, PRIMARY KEY (conversation, binding));
CREATE TABLE push_keys (public TEXT PRIMARY KEY, sealed BYTEA NOT NULL);
CREATE TABLE devices (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    added BIGINT NOT NULL,
    sent BIGINT NOT NULL,
    failure TEXT
);

CREATE TABLE readings (conversation TEXT NOT NULL, need TEXT NOT NULL, named BOOLEAN NOT NULL, PRIMARY KEY (conversation, need));
CREATE TABLE files_read (conversation TEXT NOT NULL, need TEXT NOT NULL, PRIMARY KEY (conversation, need));
ALTER TABLE grants ADD COLUMN no_delegates BOOLEAN NOT NULL DEFAULT false;
ALTER TABLE grants ADD COLUMN parent TEXT;
CREATE TABLE firings (
    event BIGINT NOT NULL,
    conversation TEXT NOT NULL,
    source TEXT NOT NULL,
    due BIGINT NOT NULL,
    run TEXT,
    turn INTEGER,
    worked BOOLEAN NOT NULL,
    check_at BIGINT,
    outcome TEXT,
    reason TEXT,
    open BOOLEAN NOT NULL,
    PRIMARY KEY (event, conversation)
);
CREATE INDEX firings_open ON firings (event) WHERE open;
CREATE INDEX firings_by_source ON firings (source, event);
-- An alarm that has fired and is still on its way.
INSERT INTO firings SELECT seq, conversation, source, received, NULL, NULL, false, NULL, NULL, NULL, true
FROM pending_events JOIN events ON seq = event WHERE kind = 'alarm';

-- minds: an address is put together where it is read.
DROP VIEW addressed_minds;

-- runs: the copy of the workspace that it works in, and whether a fixed program of the host's leads it.
ALTER TABLE runs ADD COLUMN worktree TEXT;
ALTER TABLE runs ADD COLUMN fixed BOOLEAN NOT NULL DEFAULT false;
UPDATE runs SET fixed = true WHERE id IN (SELECT run FROM undertakings WHERE kind <> 'practice');
UPDATE runs SET worktree = (
    SELECT d.worktree FROM json_each(json_insert(runs.lineage, '$[#]', json_object('run', runs.id))) s
    JOIN delegations d ON d.run = s.value ->> '$.run' WHERE s.type = 'object' ORDER BY s.key DESC LIMIT 1
) WHERE root <> id;
DROP INDEX runs_ready;

-- steps: only those that are running or due have a row.
DELETE FROM steps WHERE state IN ('committed', 'dropped');
DROP INDEX steps_running;
DROP INDEX steps_due;
ALTER TABLE steps DROP COLUMN digest;
ALTER TABLE steps ADD COLUMN admitted BOOLEAN NOT NULL DEFAULT true;
DROP INDEX inputs_by_run;

-- operations: a tool's plan names one executor.
UPDATE operations SET plan = json_set(
    json_remove(plan, '$.tool.route', '$.tool.errand', '$.tool.skill', '$.tool.program'),
    '$.tool.executor',
    json(CASE
        WHEN plan ->> '$.tool.program' IS NOT NULL THEN json_object('program', plan -> '$.tool.program')
        WHEN plan ->> '$.tool.skill' IS NOT NULL THEN json_object('skill', plan -> '$.tool.skill')
        WHEN plan ->> '$.tool.route' IS NOT NULL THEN json_object('chat', plan -> '$.tool.route')
        WHEN plan ->> '$.tool.errand' IS NOT NULL THEN json_object('retrieval', json_array(
            CASE plan ->> '$.tool.capability'
                WHEN 'search_memory' THEN 'owners_search' WHEN 'describe' THEN 'catalogue_search' ELSE plan ->> '$.tool.capability'
            END,
            plan ->> '$.tool.errand'))
        WHEN plan ->> '$.tool.needs[0]' LIKE '%"right":"mcp"%' THEN json_object('server',
            substr(plan ->> '$.tool.needs[0].object', 1, instr(plan ->> '$.tool.needs[0].object' || '_', '_') - 1))
        WHEN plan ->> '$.tool.capability' IN (
            'describe', 'call', 'control', 'environment', 'ask_secret', 'episode', 'offer', 'question', 'concern', 'operation',
            'alarm', 'schedule', 'watch', 'webhook', 'sources', 'clock', 'signal', 'delegate', 'plan', 'recall', 'remember',
            'revise', 'forget', 'material', 'library', 'mark_item', 'history', 'study_run'
        ) THEN '"host"'
        ELSE '"worker"'
    END)
) WHERE json_valid(plan) AND plan LIKE '{"tool"%';
DROP INDEX operations_to_detach;

-- budgets: a day is '' for all time, and a share is '' for the whole of it.
CREATE TABLE accounts_2 (
    day TEXT NOT NULL,
    scope TEXT NOT NULL,
    share TEXT NOT NULL,
    usd BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    reserved_usd BIGINT NOT NULL CHECK (reserved_usd >= 0),
    reserved_tokens BIGINT NOT NULL CHECK (reserved_tokens >= 0),
    reserved_calls BIGINT NOT NULL CHECK (reserved_calls >= 0),
    PRIMARY KEY (day, scope, share)
);
INSERT INTO accounts_2
SELECT substr(period, 1, 10), scope, substr(period, 12), usd, tokens, calls, reserved_usd, reserved_tokens, reserved_calls FROM spending;
DROP TABLE spending;
ALTER TABLE accounts_2 RENAME TO spending;
UPDATE reservations SET accounts = (
    SELECT json_group_array(json_object('day', substr(value ->> 1, 1, 10), 'scope', value -> 0, 'share', substr(value ->> 1, 12)))
    FROM json_each(accounts)
);

-- agenda: the items that have failed, and when each is tried again.
CREATE TABLE parked (
    duty TEXT NOT NULL,
    item TEXT NOT NULL,
    since BIGINT NOT NULL,
    failures INTEGER NOT NULL,
    retry_at BIGINT NOT NULL,
    PRIMARY KEY (duty, item)
);

-- growth: an agent whose runs may hold something new to learn from.
CREATE TABLE unstudied (agent TEXT PRIMARY KEY);
INSERT INTO unstudied SELECT id FROM agents;

-- voice: the runs that answer a voice note in a chat.
CREATE TABLE spoken_to (run TEXT PRIMARY KEY);
INSERT INTO spoken_to SELECT id FROM runs JOIN content ON locator = task WHERE phase <> 'ended' AND text LIKE '%[transcript of cas:%]';

-- store
CREATE TABLE packs (number INTEGER PRIMARY KEY, t BIGINT NOT NULL, bytes BYTEA NOT NULL);
CREATE TABLE packed_runs (
    run TEXT NOT NULL,
    pack BIGINT NOT NULL,
    first_turn INTEGER NOT NULL,
    last_turn INTEGER NOT NULL,
    PRIMARY KEY (run, pack)
) WITHOUT ROWID;
CREATE TABLE packed_rows (id TEXT PRIMARY KEY, pack BIGINT NOT NULL) WITHOUT ROWID;

-- These rows lie in the order of their keys, which saves an index. An effect outlasts the row of its operation,
-- and an offer's key is its row's number.
CREATE TABLE entries_2 (
    conversation TEXT NOT NULL REFERENCES conversations (id),
    entry INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('message', 'awaited', 'reply', 'empty')),
    content TEXT,
    binding TEXT,
    bytes_through BIGINT NOT NULL,
    said TEXT,
    PRIMARY KEY (conversation, entry)
) WITHOUT ROWID;
INSERT INTO entries_2 SELECT * FROM entries;
DROP TABLE entries;
ALTER TABLE entries_2 RENAME TO entries;
CREATE INDEX entries_awaited ON entries (conversation, entry) WHERE kind = 'awaited';
CREATE TABLE proposals_2 (
    conversation TEXT NOT NULL,
    entry INTEGER NOT NULL,
    position INTEGER NOT NULL,
    call_id TEXT NOT NULL,
    cut BOOLEAN NOT NULL,
    operation TEXT,
    result TEXT,
    failed BOOLEAN NOT NULL,
    exit_code INTEGER,
    PRIMARY KEY (conversation, entry, position),
    UNIQUE (conversation, call_id)
) WITHOUT ROWID;
INSERT INTO proposals_2 SELECT * FROM proposals;
DROP TABLE proposals;
ALTER TABLE proposals_2 RENAME TO proposals;
CREATE INDEX proposals_open ON proposals (conversation, entry) WHERE result IS NULL;
CREATE TABLE sightings_2 (conversation TEXT NOT NULL, path TEXT NOT NULL, stamp TEXT NOT NULL, PRIMARY KEY (conversation, path)) WITHOUT ROWID;
INSERT INTO sightings_2 SELECT * FROM sightings;
DROP TABLE sightings;
ALTER TABLE sightings_2 RENAME TO sightings;
CREATE TABLE effects_2 (
    operation TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    tool TEXT NOT NULL,
    subject TEXT,
    t BIGINT NOT NULL,
    doubted BOOLEAN NOT NULL DEFAULT false,
    applied BOOLEAN,
    settled_by TEXT,
    look_ups INTEGER NOT NULL DEFAULT 0
);
INSERT INTO effects_2 SELECT * FROM effects;
DROP TABLE effects;
ALTER TABLE effects_2 RENAME TO effects;
CREATE INDEX effects_by_run ON effects (run);
CREATE INDEX effects_unknown ON effects (operation) WHERE doubted AND applied IS NULL;
CREATE TABLE offers_2 (
    responsibility INTEGER PRIMARY KEY REFERENCES responsibilities (id),
    conversation TEXT NOT NULL,
    purpose TEXT NOT NULL
);
INSERT INTO offers_2 SELECT * FROM offers;
DROP TABLE offers;
ALTER TABLE offers_2 RENAME TO offers;
CREATE TABLE reservations_2 (
    operation TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    binding TEXT NOT NULL,
    day TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    usd BIGINT,
    price TEXT,
    accounts TEXT NOT NULL,
    assumed BOOLEAN NOT NULL,
    input BIGINT NOT NULL,
    meter TEXT NOT NULL,
    seen BIGINT NOT NULL
) WITHOUT ROWID;
INSERT INTO reservations_2 SELECT *, false, tokens, '{}', 0 FROM reservations;
DROP TABLE reservations;
ALTER TABLE reservations_2 RENAME TO reservations;

-- questions
CREATE INDEX questions_due ON questions (until);

-- erasure
DROP TABLE scrub;
CREATE TABLE erasures (id INTEGER PRIMARY KEY, line BIGINT, author TEXT NOT NULL, subjects TEXT NOT NULL);
CREATE TABLE erased_from (owner TEXT PRIMARY KEY, since BIGINT NOT NULL);
-- What these were to be searched for is not known any more.
DELETE FROM trials WHERE unsearched > 0;
ALTER TABLE trials DROP COLUMN unsearched;
CREATE INDEX sources_by_conversation ON sources (made_in);
CREATE INDEX subscriptions_by_conversation ON subscriptions (conversation);
ALTER TABLE histories ADD COLUMN entries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE histories ADD COLUMN seen BIGINT;
CREATE INDEX histories_by_conversation ON histories (conversation);

-- access: only a token's digest is kept.
CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    person TEXT,
    agent TEXT,
    created BIGINT NOT NULL
);

-- peers: which conversation another agent's context stands for.
CREATE TABLE contexts (
    peer TEXT NOT NULL,
    context TEXT NOT NULL,
    conversation TEXT NOT NULL REFERENCES conversations (id),
    PRIMARY KEY (peer, context)
);
CREATE INDEX contexts_by_conversation ON contexts (conversation);

-- secrets, memory, agents
ALTER TABLE agents ADD COLUMN public TEXT;
ALTER TABLE secrets ADD COLUMN login BYTEA;
ALTER TABLE servers ADD COLUMN challenge TEXT;
CREATE TABLE retired_secrets (name TEXT NOT NULL, sealed BYTEA NOT NULL);
CREATE TABLE forgotten (digest INTEGER PRIMARY KEY);

-- checkpoints
ALTER TABLE checkpoints ADD COLUMN base TEXT;
UPDATE checkpoints SET base = (SELECT oid FROM checkpoints e WHERE e.run = checkpoints.run AND e.seq < checkpoints.seq ORDER BY e.seq DESC LIMIT 1);

-- provenance
CREATE TABLE doubted_calls (operation TEXT NOT NULL, folder TEXT NOT NULL, began BIGINT NOT NULL, ended BIGINT, PRIMARY KEY (operation, folder));
CREATE INDEX doubted_calls_by_end ON doubted_calls (ended);
CREATE TABLE marked_files (path TEXT PRIMARY KEY, accepted BIGINT);
CREATE TABLE instruction_files (folder TEXT PRIMARY KEY, accepted TEXT NOT NULL, held TEXT);

-- channels
ALTER TABLE channels ADD COLUMN settings TEXT NOT NULL DEFAULT '{}';
ALTER TABLE channels ADD COLUMN secrets TEXT NOT NULL DEFAULT '{}';
ALTER TABLE channels ADD COLUMN manner TEXT NOT NULL DEFAULT '{}';
ALTER TABLE channels ADD COLUMN paused BOOLEAN NOT NULL DEFAULT false;
UPDATE channels SET
    settings = json_patch('{}', json_object('url', url, 'lookup_url', lookup_url, 'idempotent', iif(idempotent, 'true', NULL))),
    secrets = json_object('key', secret),
    manner = json_object(
        'listens', json(iif(kind = 'telegram', 'true', 'false')),
        'prefix', '/',
        'may_repeat', json(iif(idempotent, 'true', 'false')),
        'looks_up', json(iif(lookup_url IS NULL, 'false', 'true'))
    );
ALTER TABLE channels DROP COLUMN url;
ALTER TABLE channels DROP COLUMN lookup_url;
ALTER TABLE channels DROP COLUMN idempotent;
ALTER TABLE channels DROP COLUMN secret;
CREATE TABLE channel_notes (
    channel TEXT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (channel, name)
);
CREATE TABLE arrivals (
    number INTEGER PRIMARY KEY,
    channel TEXT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    account TEXT NOT NULL,
    address TEXT NOT NULL,
    received BIGINT NOT NULL,
    overtaken BOOLEAN NOT NULL,
    sealed BYTEA NOT NULL,
    UNIQUE (channel, key)
);
CREATE INDEX arrivals_by_chat ON arrivals (channel, address, number);

-- One bit for each dimension of the vectors, for up to 256 passages in a row.
CREATE TABLE sketches (
    block BIGINT NOT NULL,
    agent TEXT NOT NULL,
    audience TEXT NOT NULL,
    corpus TEXT NOT NULL,
    width INTEGER NOT NULL,
    bits BYTEA NOT NULL,
    PRIMARY KEY (block, agent, audience, corpus, width)
);
-- The conversations whose latest messages have yet to be read for their facts.
CREATE TABLE unread_talk (
    conversation TEXT PRIMARY KEY,
    place BIGINT NOT NULL,
    quiet BIGINT,
    tries INTEGER NOT NULL,
    reader TEXT,
    shown TEXT
);
CREATE INDEX unread_talk_by_quiet ON unread_talk (quiet) WHERE quiet IS NOT NULL;
CREATE INDEX unread_talk_by_reader ON unread_talk (reader) WHERE reader IS NOT NULL;
