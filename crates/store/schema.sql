-- The tables of a new home, in SQL that PostgreSQL takes too. `db/statement.rs` says what SQLite makes of it.
-- Each group of tables is written by the module of that name, and by no other.

-- store
CREATE TABLE ledger (
    seq BIGINT PRIMARY KEY,
    v INTEGER NOT NULL,
    t BIGINT NOT NULL,
    run TEXT,
    turn INTEGER NOT NULL,
    author TEXT NOT NULL,
    kind TEXT NOT NULL,
    payload TEXT NOT NULL,
    prev BYTEA NOT NULL,
    hash BYTEA NOT NULL
);
CREATE INDEX ledger_by_turn ON ledger (run, turn, seq) WHERE run IS NOT NULL;
CREATE INDEX ledger_by_kind ON ledger (kind, seq);
-- Shows lines that are missing from the end.
CREATE TABLE ledger_head (seq BIGINT NOT NULL, hash BYTEA NOT NULL);
-- Old routine lines, and the runs and finished rows that each pack has.
CREATE TABLE packs (number BIGINT PRIMARY KEY, t BIGINT NOT NULL, bytes BYTEA NOT NULL);
CREATE TABLE packed_runs (
    run TEXT NOT NULL,
    pack BIGINT NOT NULL,
    first_turn INTEGER NOT NULL,
    last_turn INTEGER NOT NULL,
    PRIMARY KEY (run, pack)
) /*clustered*/;
CREATE TABLE packed_rows (id TEXT PRIMARY KEY, pack BIGINT NOT NULL) /*clustered*/;

CREATE TABLE content (
    locator TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    -- Finds the same text of the same owner again.
    fingerprint BIGINT NOT NULL,
    salt BYTEA NOT NULL,
    -- The line of the erasure that has taken all or part of the text.
    erased BIGINT,
    text TEXT NOT NULL
);
CREATE INDEX content_by_owner ON content (owner, fingerprint);
-- Only a backup has a row.
CREATE TABLE copied (taken BIGINT NOT NULL, beside TEXT NOT NULL);

-- agents
CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    instructions TEXT NOT NULL,
    workspace TEXT NOT NULL,
    lead TEXT NOT NULL,
    seq BIGINT NOT NULL,
    removed BOOLEAN NOT NULL DEFAULT false,
    -- The instructions that guests' prompts get too.
    public TEXT
);
CREATE UNIQUE INDEX agents_by_name ON agents (name) WHERE NOT removed;

-- minds: the lead's name is ''.
CREATE TABLE minds (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents (id),
    name TEXT NOT NULL,
    instructions TEXT,
    removed BOOLEAN NOT NULL
);

-- programs: a seq is the line that records the row.
CREATE TABLE candidates (seq BIGINT PRIMARY KEY, agent TEXT NOT NULL REFERENCES agents (id), source TEXT NOT NULL, author TEXT NOT NULL);
CREATE TABLE artifacts (
    agent TEXT NOT NULL REFERENCES agents (id),
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    manifest TEXT NOT NULL,
    PRIMARY KEY (agent, id)
);
CREATE TABLE builds (
    seq BIGINT PRIMARY KEY,
    candidate BIGINT NOT NULL REFERENCES candidates (seq),
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    run TEXT NOT NULL,
    t BIGINT NOT NULL,
    artifact TEXT,
    report TEXT NOT NULL
);
CREATE INDEX builds_by_artifact ON builds (agent, artifact);
CREATE INDEX builds_by_run ON builds (run);
CREATE TABLE adoptions (
    seq BIGINT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents (id),
    -- The agent, or one of its minds.
    holder TEXT NOT NULL,
    name TEXT NOT NULL,
    -- With none, the program was removed.
    artifact TEXT,
    previous BIGINT,
    author TEXT NOT NULL,
    run TEXT,
    t BIGINT NOT NULL,
    undone BOOLEAN NOT NULL
);
CREATE INDEX adoptions_by_agent ON adoptions (agent, seq);
CREATE TABLE bindings (agent TEXT NOT NULL, holder TEXT NOT NULL, name TEXT NOT NULL, adoption BIGINT NOT NULL, PRIMARY KEY (agent, holder, name));
-- `subject` is an artifact, or the name of a program whose publisher is trusted.
CREATE TABLE trusts (agent TEXT NOT NULL, subject TEXT NOT NULL, publisher BOOLEAN NOT NULL, need TEXT NOT NULL, PRIMARY KEY (agent, subject, publisher, need));
CREATE TABLE state_versions (agent TEXT NOT NULL, scope TEXT NOT NULL, key TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (agent, scope, key));

-- settings
CREATE TABLE settings (
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (scope, key)
);

-- models
CREATE TABLE models (name TEXT PRIMARY KEY, endpoint TEXT NOT NULL, secret TEXT, price TEXT);
CREATE TABLE listings (model TEXT PRIMARY KEY, listing TEXT NOT NULL);

-- conversations
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents (id),
    mind TEXT NOT NULL REFERENCES minds (id),
    began TEXT NOT NULL,
    -- Who receives its replies.
    audience TEXT NOT NULL,
    -- The others than the owner who have spoken in it. Its runs have only the rights that all of them have.
    guests TEXT NOT NULL,
    -- The conversation of its family's first run, and when a run last began there.
    root TEXT NOT NULL,
    active BIGINT NOT NULL,
    erased BOOLEAN NOT NULL,
    -- A folder and a model of its own. With none, its agent's.
    workspace TEXT,
    model TEXT,
    -- What its chat app tells the model, after the agent's own instructions.
    instructions TEXT
);
CREATE INDEX conversations_by_root ON conversations (root);
-- The owner's name for a conversation, and whether it stays at the top of the list.
CREATE TABLE labels (conversation TEXT PRIMARY KEY REFERENCES conversations (id), title TEXT, pinned BOOLEAN NOT NULL);
CREATE TABLE entries (
    conversation TEXT NOT NULL REFERENCES conversations (id),
    entry INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('message', 'awaited', 'reply', 'empty')),
    content TEXT,
    binding TEXT,
    -- The bytes of this entry and of all before it, so that a range's size is one subtraction.
    bytes_through BIGINT NOT NULL,
    -- When a person's message came, as the owner's clock showed it.
    said TEXT,
    PRIMARY KEY (conversation, entry)
) /*clustered*/;
CREATE INDEX entries_awaited ON entries (conversation, entry) WHERE kind = 'awaited';
-- What is no longer sent of a conversation: to one model, whose vendor has refused it, or with the binding * to any.
CREATE TABLE omissions (conversation TEXT NOT NULL, binding TEXT NOT NULL, omitted TEXT NOT NULL, PRIMARY KEY (conversation, binding));
-- The rights under which a conversation has read something that its prompts still hold.
CREATE TABLE readings (conversation TEXT NOT NULL, need TEXT NOT NULL, named BOOLEAN NOT NULL, PRIMARY KEY (conversation, need));
-- Those of its calls in the workspace. They are apart, since most turns add one and few prompts need them.
CREATE TABLE files_read (conversation TEXT NOT NULL, need TEXT NOT NULL, PRIMARY KEY (conversation, need));
CREATE TABLE proposals (
    conversation TEXT NOT NULL,
    entry INTEGER NOT NULL,
    position INTEGER NOT NULL,
    call_id TEXT NOT NULL,
    -- Set when its reply was cut off, which no proposal survives.
    cut BOOLEAN NOT NULL,
    operation TEXT,
    result TEXT,
    failed BOOLEAN NOT NULL,
    exit_code INTEGER,
    PRIMARY KEY (conversation, entry, position),
    UNIQUE (conversation, call_id)
) /*clustered*/;
CREATE INDEX proposals_open ON proposals (conversation, entry) WHERE result IS NULL;

-- requests
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations (id),
    sender TEXT NOT NULL,
    text TEXT NOT NULL,
    outcome TEXT
);
CREATE INDEX requests_open ON requests (conversation) WHERE outcome IS NULL;

-- runs
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents (id),
    mind TEXT NOT NULL REFERENCES minds (id),
    conversation TEXT NOT NULL REFERENCES conversations (id),
    request TEXT REFERENCES requests (id),
    -- The owner asked for one operation, and no program takes part.
    direct BOOLEAN NOT NULL,
    phase TEXT NOT NULL CHECK (phase IN ('ready', 'held', 'stepping', 'waiting', 'listening', 'interrupted', 'attended', 'ended')),
    -- Orders the ready runs of a mind.
    since BIGINT NOT NULL,
    task TEXT NOT NULL,
    turns INTEGER NOT NULL DEFAULT 0,
    steps INTEGER NOT NULL DEFAULT 0,
    -- Its last output, and the line that records it.
    reply TEXT,
    replied BIGINT NOT NULL DEFAULT 0,
    episode TEXT,
    node TEXT,
    -- The scopes of the runs that it descends from, and the first of those runs, or itself.
    lineage TEXT NOT NULL,
    root TEXT NOT NULL,
    -- What its family is rooted in.
    cause TEXT NOT NULL CHECK (cause IN ('person', 'event', 'maintenance', 'learning')),
    -- An event has reached it, so nobody may be watching for its replies.
    woken BOOLEAN NOT NULL DEFAULT false,
    completion TEXT,
    -- What woke it, if no person did.
    source TEXT,
    -- It has changed something. Kept only for a run that a source woke.
    changed BOOLEAN NOT NULL DEFAULT false,
    -- The copy of the workspace that it works in.
    worktree TEXT,
    -- A fixed program of the host's leads it.
    fixed BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX runs_active ON runs (conversation) WHERE phase <> 'ended';
CREATE INDEX runs_by_conversation ON runs (conversation);
CREATE INDEX runs_by_family ON runs (root) WHERE phase <> 'ended';
CREATE INDEX runs_by_episode ON runs (episode) WHERE episode IS NOT NULL;

-- growth
CREATE TABLE births (agent TEXT PRIMARY KEY REFERENCES agents (id), description TEXT NOT NULL, born BOOLEAN NOT NULL);
CREATE TABLE undertakings (
    run TEXT PRIMARY KEY REFERENCES runs (id),
    agent TEXT NOT NULL,
    kind TEXT NOT NULL,
    terms TEXT NOT NULL,
    started BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    active BOOLEAN NOT NULL
);
CREATE INDEX undertakings_by_agent ON undertakings (agent, seq);
CREATE INDEX undertakings_active ON undertakings (seq) WHERE active;
-- `runs` counts those that the artifact has failed in a row.
CREATE TABLE faults (agent TEXT NOT NULL, artifact TEXT NOT NULL, runs INTEGER NOT NULL, cause TEXT, PRIMARY KEY (agent, artifact));
-- The version of the interface that a program was first built for.
CREATE TABLE interfaces (agent TEXT NOT NULL, program TEXT NOT NULL, since INTEGER NOT NULL, PRIMARY KEY (agent, program));
CREATE TABLE migration_items (
    agent TEXT NOT NULL,
    program TEXT NOT NULL,
    version INTEGER NOT NULL,
    item TEXT NOT NULL,
    state TEXT NOT NULL,
    -- What was bound when it was marked.
    artifact TEXT NOT NULL,
    PRIMARY KEY (agent, program, version, item)
);
-- An agent whose runs may hold something new to learn from.
CREATE TABLE unstudied (agent TEXT PRIMARY KEY);
-- The default program, as the last host had it.
CREATE TABLE default_program (revision TEXT NOT NULL, source TEXT NOT NULL, interface INTEGER NOT NULL);
CREATE TABLE learned (
    seq BIGINT PRIMARY KEY,
    agent TEXT NOT NULL,
    run TEXT NOT NULL,
    t BIGINT NOT NULL,
    change TEXT NOT NULL,
    before TEXT,
    undone BOOLEAN NOT NULL
);

-- inputs: an id is the seq of the line that caused it.
CREATE TABLE inputs (
    id BIGINT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id),
    body TEXT NOT NULL,
    entry INTEGER,
    step TEXT,
    -- The step awaited it on the spot, so a retry of that step is not given it again.
    awaited BOOLEAN NOT NULL
);

-- steps: only those that are running or due have a row.
CREATE TABLE steps (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id),
    mind TEXT NOT NULL REFERENCES minds (id),
    state TEXT NOT NULL CHECK (state IN ('running', 'due', 'committed', 'dropped')),
    attempt INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    deadline BIGINT NOT NULL,
    program TEXT NOT NULL,
    -- It has admitted an operation on the spot, which it may ask for again.
    admitted BOOLEAN NOT NULL DEFAULT true
);

-- state
CREATE TABLE state (owner TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (owner, key));

-- operations
CREATE TABLE operations (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id),
    agent TEXT NOT NULL,
    -- The step that asked for it or, for an inner operation or a recheck, the operation that it serves.
    step TEXT,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    plan TEXT NOT NULL,
    turn INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('queued', 'entered', 'succeeded', 'failed', 'cancelled', 'unknown')),
    hold TEXT CHECK (hold IN ('order', 'approval', 'retry', 'worker', 'budget', 'restore')),
    retry_at BIGINT,
    attempts INTEGER NOT NULL,
    -- The operation whose worker does the work: itself, unless the work is shared.
    execution TEXT,
    share_key TEXT,
    awaited BOOLEAN NOT NULL,
    stopping BOOLEAN NOT NULL,
    role TEXT NOT NULL CHECK (role IN ('call', 'background', 'inner', 'upkeep', 'delivery', 'report')),
    detach_at BIGINT,
    result TEXT,
    seq BIGINT NOT NULL,
    settled BIGINT,
    UNIQUE (step, key)
);
CREATE INDEX operations_of_run ON operations (run) WHERE settled IS NULL;
CREATE INDEX operations_live ON operations (state, hold, seq) WHERE settled IS NULL;
CREATE INDEX operations_shareable ON operations (share_key, seq) WHERE share_key IS NOT NULL;
CREATE TABLE dependencies (operation TEXT NOT NULL, needs TEXT NOT NULL, PRIMARY KEY (needs, operation));
CREATE INDEX dependencies_by_operation ON dependencies (operation);

-- budgets: a day is '' for all time, and a share is '' for the whole of it.
CREATE TABLE spending (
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
CREATE TABLE reservations (
    operation TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    binding TEXT NOT NULL,
    day TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    usd BIGINT,
    price TEXT,
    -- The accounts that hold it.
    accounts TEXT NOT NULL,
    -- The model has no known price, so `price` is the one that is assumed.
    assumed BOOLEAN NOT NULL,
    -- The estimate of its input, in tokens.
    input BIGINT NOT NULL,
    -- What the attempt had used at the time `seen`, in case the host dies.
    meter TEXT NOT NULL,
    seen BIGINT NOT NULL
) /*clustered*/;

-- control
CREATE TABLE controls (
    id TEXT PRIMARY KEY,
    target TEXT NOT NULL,
    action TEXT NOT NULL,
    source TEXT NOT NULL,
    -- The mind that gave it, and the grant that let it. The owner needs none.
    mind TEXT,
    "grant" TEXT,
    reason TEXT,
    -- For a block on an operation: what the agent may not do again.
    work TEXT,
    requested BIGINT NOT NULL,
    accepted BIGINT NOT NULL,
    stopped BIGINT,
    cleaned BIGINT,
    lifted BIGINT,
    in_force BOOLEAN NOT NULL,
    seq BIGINT NOT NULL UNIQUE
);
CREATE INDEX controls_in_force ON controls (seq) WHERE in_force;
CREATE INDEX controls_unfinished ON controls (seq) WHERE cleaned IS NULL;
CREATE TABLE covered (
    control TEXT NOT NULL REFERENCES controls (id),
    operation TEXT NOT NULL,
    seen TEXT NOT NULL CHECK (seen IN ('running', 'stopped', 'unknown')),
    ended BIGINT,
    PRIMARY KEY (control, operation)
);
CREATE INDEX covered_running ON covered (operation) WHERE seen = 'running';

-- restores: `seq` is the line of the restore.
CREATE TABLE held_families (root TEXT PRIMARY KEY REFERENCES runs (id), seq BIGINT NOT NULL, taken BIGINT NOT NULL);

-- grants
CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    "right" TEXT NOT NULL,
    object TEXT NOT NULL,
    mode TEXT NOT NULL,
    when_marked BOOLEAN NOT NULL,
    until BIGINT,
    purpose TEXT,
    preset TEXT,
    given_by TEXT NOT NULL,
    given BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    no_delegates BOOLEAN NOT NULL DEFAULT false,
    -- The grant that a delegate's is a part of.
    parent TEXT
);
CREATE INDEX grants_by_right ON grants ("right");
CREATE TABLE approvals (operation TEXT PRIMARY KEY, questions TEXT NOT NULL, t BIGINT NOT NULL, allowed BOOLEAN NOT NULL);
-- How a file was when a conversation's model last read or wrote it. The path is a locator.
CREATE TABLE sightings (conversation TEXT NOT NULL, path TEXT NOT NULL, stamp TEXT NOT NULL, PRIMARY KEY (conversation, path)) /*clustered*/;
CREATE TABLE marks (
    conversation TEXT PRIMARY KEY,
    -- The last line before it was marked.
    since BIGINT NOT NULL DEFAULT 0,
    -- The last run that read outside text. Null where the mark was only handed on.
    run TEXT
);
CREATE TABLE reached (conversation TEXT NOT NULL, need TEXT NOT NULL, PRIMARY KEY (conversation, need));
-- What the owner has allowed until a family of runs ends.
CREATE TABLE run_approvals (root TEXT NOT NULL, need TEXT NOT NULL, PRIMARY KEY (root, need));

-- addresses
-- Digests of the addresses and origins that a conversation and its delegates were given, or made up themselves.
CREATE TABLE addresses (root TEXT NOT NULL, digest BYTEA NOT NULL, given BOOLEAN NOT NULL, PRIMARY KEY (root, digest));
-- The last line that was searched for addresses, and whether files may have been changed since the mark.
CREATE TABLE address_scans (root TEXT PRIMARY KEY, through BIGINT NOT NULL, files_changed BOOLEAN NOT NULL);
-- The messages that a person passed on, and did not write.
CREATE TABLE forwarded (text TEXT PRIMARY KEY);

-- secrets
CREATE TABLE secrets (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, sealed BYTEA NOT NULL, "set" BIGINT NOT NULL, login BYTEA);
-- Values that were replaced or revoked, which are kept only to be scrubbed.
CREATE TABLE retired_secrets (name TEXT NOT NULL, sealed BYTEA NOT NULL);

-- access: only digests of codes are kept.
CREATE TABLE passes (digest TEXT PRIMARY KEY, purpose TEXT NOT NULL, until BIGINT NOT NULL);

-- devices: the one key that signs notifications, and the browsers that get them.
CREATE TABLE push_keys (public TEXT PRIMARY KEY, sealed BYTEA NOT NULL);
CREATE TABLE devices (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    added BIGINT NOT NULL,
    sent BIGINT NOT NULL,
    failure TEXT
);

-- receipts
CREATE TABLE receipts (key TEXT PRIMARY KEY, digest TEXT NOT NULL, answer TEXT NOT NULL, t BIGINT NOT NULL);
CREATE INDEX receipts_by_time ON receipts (t);

-- notices
CREATE TABLE notices (
    id BIGINT PRIMARY KEY,
    topic TEXT NOT NULL UNIQUE,
    t BIGINT NOT NULL,
    run TEXT,
    text TEXT NOT NULL,
    dismissed BOOLEAN NOT NULL
);
CREATE INDEX notices_open ON notices (id) WHERE NOT dismissed;

-- agenda: the items that have failed, and when each is tried again.
CREATE TABLE parked (
    duty TEXT NOT NULL,
    item TEXT NOT NULL,
    since BIGINT NOT NULL,
    failures INTEGER NOT NULL,
    retry_at BIGINT NOT NULL,
    PRIMARY KEY (duty, item)
);

-- events
CREATE TABLE sources (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents (id),
    "trigger" TEXT NOT NULL,
    task TEXT NOT NULL,
    made_by TEXT NOT NULL,
    -- The conversation that it was made for.
    made_in TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    -- An alarm that has fired, or any source that was removed. Its events may still be read.
    gone BOOLEAN NOT NULL DEFAULT false,
    paused TEXT,
    next_at BIGINT,
    last_at BIGINT,
    -- The digest of its check's last output, or how far it has watched.
    checked TEXT,
    -- The times that it has woken the agent since a person last spoke.
    unanswered INTEGER NOT NULL DEFAULT 0,
    failing BOOLEAN NOT NULL DEFAULT false,
    -- The function or blueprint that its events call, instead of waking a mind.
    calls TEXT,
    -- The owner has written or approved its check, as it is now.
    check_approved BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX sources_due ON sources (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX sources_by_conversation ON sources (made_in);
CREATE INDEX sources_live ON sources (agent) WHERE NOT gone;
CREATE TABLE subscriptions (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources (id),
    conversation TEXT NOT NULL REFERENCES conversations (id),
    kind TEXT,
    matching TEXT
);
CREATE INDEX subscriptions_by_conversation ON subscriptions (conversation);
CREATE INDEX subscriptions_by_source ON subscriptions (source);
-- Each time that an alarm or a schedule has fired, in each conversation that it wakes.
CREATE TABLE firings (
    event BIGINT NOT NULL,
    conversation TEXT NOT NULL,
    source TEXT NOT NULL,
    due BIGINT NOT NULL,
    run TEXT,
    -- The run's turns after this one have read it.
    turn INTEGER,
    -- The model has made a call since.
    worked BOOLEAN NOT NULL,
    check_at BIGINT,
    outcome TEXT,
    reason TEXT,
    -- It has no outcome yet, or its run goes on.
    open BOOLEAN NOT NULL,
    PRIMARY KEY (event, conversation)
);
CREATE INDEX firings_open ON firings (event) WHERE open;
CREATE INDEX firings_by_source ON firings (source, event);
CREATE TABLE events (
    seq BIGINT PRIMARY KEY,
    source TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    sequence BIGINT NOT NULL,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    payload TEXT NOT NULL,
    occurred BIGINT,
    received BIGINT NOT NULL,
    recorded BIGINT NOT NULL,
    expires BIGINT,
    state TEXT NOT NULL,
    run TEXT,
    UNIQUE (source, sequence)
);
CREATE INDEX events_by_run ON events (run) WHERE run IS NOT NULL;
CREATE INDEX events_by_key ON events (source, key);
CREATE TABLE pending_events (conversation TEXT NOT NULL, event BIGINT NOT NULL, PRIMARY KEY (conversation, event));
CREATE TABLE batches (conversation TEXT PRIMARY KEY, due BIGINT, parked BOOLEAN NOT NULL, last BIGINT NOT NULL);
CREATE INDEX batches_due ON batches (due) WHERE due IS NOT NULL;
CREATE INDEX batches_parked ON batches (conversation) WHERE parked;

-- episodes
CREATE TABLE episodes (
    id TEXT PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations (id),
    purpose TEXT NOT NULL,
    parent TEXT,
    state TEXT NOT NULL,
    opened BIGINT NOT NULL,
    deadline BIGINT NOT NULL,
    closed BIGINT,
    reason TEXT
);
CREATE INDEX episodes_open ON episodes (deadline) WHERE closed IS NULL;
CREATE INDEX episodes_by_conversation ON episodes (conversation) WHERE closed IS NULL;
CREATE INDEX episodes_by_parent ON episodes (parent) WHERE parent IS NOT NULL;
CREATE INDEX episodes_closed ON episodes (closed) WHERE closed IS NOT NULL;
CREATE TABLE responsibilities (
    id BIGINT PRIMARY KEY,
    episode TEXT NOT NULL REFERENCES episodes (id),
    duty TEXT NOT NULL,
    what TEXT NOT NULL,
    -- The path or address that a fact must be about.
    subject TEXT,
    source TEXT,
    -- It is the reply to the request itself.
    is_reply BOOLEAN NOT NULL,
    -- The run whose reply would deliver it, or whose command may have made it.
    run TEXT,
    -- The line after which that reply must come.
    since BIGINT NOT NULL DEFAULT 0,
    -- That run has ended as done, with such a reply.
    answered BOOLEAN NOT NULL DEFAULT false,
    closed_by BIGINT,
    withdrawn BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX responsibilities_by_episode ON responsibilities (episode);
CREATE INDEX responsibilities_by_run ON responsibilities (run) WHERE closed_by IS NULL;
CREATE INDEX responsibilities_by_source ON responsibilities (source) WHERE closed_by IS NULL;
CREATE TABLE offers (
    responsibility BIGINT PRIMARY KEY REFERENCES responsibilities (id),
    conversation TEXT NOT NULL,
    purpose TEXT NOT NULL
);

-- signals
CREATE TABLE signals (
    id TEXT PRIMARY KEY,
    -- The line that enqueued it.
    seq BIGINT NOT NULL UNIQUE,
    sender TEXT NOT NULL REFERENCES runs (id),
    recipient TEXT NOT NULL REFERENCES minds (id),
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    t BIGINT NOT NULL,
    -- The sender's family and mind.
    origin TEXT NOT NULL,
    consumed_by TEXT
);
CREATE INDEX signals_by_origin ON signals (origin, recipient);
CREATE INDEX signals_unread ON signals (recipient) WHERE consumed_by IS NULL;
CREATE TABLE waits (run TEXT PRIMARY KEY REFERENCES runs (id), mind TEXT NOT NULL, until BIGINT NOT NULL, turn INTEGER NOT NULL);

-- delegation
CREATE TABLE delegations (
    run TEXT PRIMARY KEY REFERENCES runs (id),
    parent TEXT NOT NULL REFERENCES runs (id),
    policy TEXT NOT NULL,
    worktree TEXT,
    stage TEXT NOT NULL,
    returned INTEGER NOT NULL,
    verified_by TEXT
);
CREATE INDEX delegations_by_parent ON delegations (parent);

-- tasks
CREATE TABLE tasks (
    node TEXT PRIMARY KEY,
    -- The task that it is a part of, or ''.
    under TEXT NOT NULL,
    number INTEGER NOT NULL,
    episode TEXT NOT NULL REFERENCES episodes (id),
    title TEXT NOT NULL,
    terms TEXT,
    planner TEXT NOT NULL REFERENCES runs (id),
    not_before BIGINT,
    deadline BIGINT,
    state TEXT NOT NULL,
    evidence TEXT,
    -- When the host must look at it next.
    due BIGINT,
    UNIQUE (under, number)
);
CREATE INDEX tasks_by_episode ON tasks (episode);
CREATE INDEX tasks_due ON tasks (due) WHERE due IS NOT NULL;
CREATE TABLE task_order (node TEXT NOT NULL, needs TEXT NOT NULL, PRIMARY KEY (node, needs));
-- A run that does not hold its task only works for the run that does.
CREATE TABLE claims (run TEXT PRIMARY KEY REFERENCES runs (id), node TEXT NOT NULL REFERENCES tasks (node), holds BOOLEAN NOT NULL);
CREATE INDEX claims_by_node ON claims (node);

-- checkpoints: the run's change leads from `base` to `oid`. With no base, that is the folder as the run found it.
CREATE TABLE checkpoints (seq BIGINT PRIMARY KEY, run TEXT NOT NULL REFERENCES runs (id), oid TEXT NOT NULL, base TEXT);
CREATE INDEX checkpoints_by_run ON checkpoints (run, seq);
CREATE INDEX checkpoints_by_oid ON checkpoints (oid, seq);

-- provenance: times are the file system's. A path stands for all that lies under it.
CREATE TABLE doubted_calls (operation TEXT NOT NULL, folder TEXT NOT NULL, began BIGINT NOT NULL, ended BIGINT, PRIMARY KEY (operation, folder));
CREATE INDEX doubted_calls_by_end ON doubted_calls (ended);
CREATE TABLE marked_files (path TEXT PRIMARY KEY, accepted BIGINT);
CREATE TABLE instruction_files (folder TEXT PRIMARY KEY, accepted TEXT NOT NULL, held TEXT);

-- concerns
CREATE TABLE concerns (id TEXT PRIMARY KEY, agent TEXT NOT NULL REFERENCES agents (id), text TEXT NOT NULL, alarm TEXT);

-- questions
CREATE TABLE questions (run TEXT PRIMARY KEY REFERENCES runs (id), text TEXT NOT NULL, until BIGINT NOT NULL);
CREATE INDEX questions_due ON questions (until);

-- people
CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT NOT NULL);

-- channels
CREATE TABLE channels (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    -- With none, the home's first agent.
    agent TEXT REFERENCES agents (id),
    settings TEXT NOT NULL DEFAULT '{}',
    -- For each secret that its kind declares, the name under which that is stored.
    secrets TEXT NOT NULL DEFAULT '{}',
    manner TEXT NOT NULL DEFAULT '{}',
    paused BOOLEAN NOT NULL DEFAULT false
);
CREATE TABLE channel_notes (
    channel TEXT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (channel, name)
);
CREATE TABLE arrivals (
    number BIGINT PRIMARY KEY,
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
CREATE TABLE accounts (
    channel TEXT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    account TEXT NOT NULL,
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    paired BIGINT NOT NULL,
    -- With none, the owner's.
    person TEXT REFERENCES people (id),
    PRIMARY KEY (channel, account)
);
CREATE TABLE routes (
    conversation TEXT PRIMARY KEY REFERENCES conversations (id),
    channel TEXT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    address TEXT NOT NULL,
    -- The chat's messages go to this one of its conversations.
    "current" BOOLEAN NOT NULL
);
CREATE UNIQUE INDEX routes_current ON routes (channel, address) WHERE "current";

-- voice: the runs that answer a voice note in a chat.
CREATE TABLE spoken_to (run TEXT PRIMARY KEY);

-- catalogue: when a call of each tool last succeeded.
CREATE TABLE worked (name TEXT PRIMARY KEY, t BIGINT NOT NULL);

-- mcp
CREATE TABLE servers (label TEXT PRIMARY KEY, config TEXT NOT NULL, seq BIGINT NOT NULL, added BIGINT NOT NULL, listed BIGINT, agent TEXT, artifact TEXT, challenge TEXT);
CREATE TABLE server_tools (
    name TEXT PRIMARY KEY,
    server TEXT NOT NULL REFERENCES servers (label) ON DELETE CASCADE,
    tool TEXT NOT NULL,
    gone BOOLEAN NOT NULL
);
CREATE INDEX server_tools_by_server ON server_tools (server, name);
CREATE TABLE server_questions (id BIGINT PRIMARY KEY, server TEXT NOT NULL, text TEXT NOT NULL, form TEXT NOT NULL, t BIGINT NOT NULL);

-- skills: their files are in a folder beside the home, by digest.
CREATE TABLE skill_descriptions (digest TEXT PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE skills (
    shelf TEXT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES skill_descriptions (digest),
    source TEXT,
    since BIGINT NOT NULL,
    PRIMARY KEY (shelf, name)
);
CREATE TABLE skill_audits (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    seq BIGINT NOT NULL,
    verdict TEXT NOT NULL,
    findings TEXT NOT NULL,
    PRIMARY KEY (name, digest)
);
CREATE TABLE outside_shelves (path TEXT PRIMARY KEY, unloadable TEXT NOT NULL);
CREATE TABLE skill_pins (run TEXT PRIMARY KEY REFERENCES runs (id), pins TEXT NOT NULL);

-- effects
CREATE TABLE effects (
    operation TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    tool TEXT NOT NULL,
    subject TEXT,
    t BIGINT NOT NULL,
    -- Its operation ended as unknown. `applied` is what was found out since.
    doubted BOOLEAN NOT NULL DEFAULT false,
    applied BOOLEAN,
    settled_by TEXT,
    look_ups INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX effects_by_run ON effects (run);
CREATE INDEX effects_unknown ON effects (operation) WHERE doubted AND applied IS NULL;

-- channels: which conversation a stateless chat app's history stands for.
CREATE TABLE histories (
    digest TEXT PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations (id),
    -- The conversation's length then.
    entries INTEGER NOT NULL DEFAULT 0,
    -- The last line that the app was shown. Null once the conversation has gone on from here.
    seen BIGINT
);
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

-- memory
CREATE TABLE memories (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    name TEXT,
    kind TEXT NOT NULL,
    review BOOLEAN NOT NULL,
    given TEXT NOT NULL,
    -- It is in every prompt for its audience.
    profile BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX memories_in_profile ON memories (agent) WHERE profile;
CREATE UNIQUE INDEX memories_by_name ON memories (name, agent) WHERE name IS NOT NULL;
-- Short digests of the texts that were forgotten, so that no import brings one back.
CREATE TABLE forgotten (digest BIGINT PRIMARY KEY);
CREATE TABLE evidence (memory TEXT NOT NULL, revision INTEGER NOT NULL, source TEXT NOT NULL, PRIMARY KEY (memory, revision, source));
CREATE INDEX evidence_by_source ON evidence (source);

-- materials
CREATE TABLE materials (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents (id),
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    folder TEXT,
    audience TEXT NOT NULL,
    follow BOOLEAN NOT NULL,
    original TEXT,
    -- Empty for a file that has left its folder.
    stamp TEXT NOT NULL,
    revision INTEGER NOT NULL,
    media TEXT,
    failure TEXT,
    read BIGINT
);
CREATE INDEX materials_by_folder ON materials (folder);

-- retrieval: no id is used twice, since a provider outside may still hold it.
CREATE TABLE passages (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    corpus TEXT NOT NULL,
    agent TEXT NOT NULL,
    audience TEXT NOT NULL,
    origin TEXT NOT NULL,
    source TEXT NOT NULL,
    revision INTEGER NOT NULL,
    fragment INTEGER NOT NULL,
    text TEXT NOT NULL,
    speaker TEXT,
    at BIGINT NOT NULL,
    until BIGINT,
    thread TEXT,
    place BIGINT NOT NULL,
    run TEXT,
    marked BOOLEAN NOT NULL,
    "current" BOOLEAN NOT NULL,
    outdated BOOLEAN NOT NULL
);
CREATE INDEX passages_by_source ON passages (source, revision, fragment);
CREATE INDEX passages_by_thread ON passages (thread, place) WHERE thread IS NOT NULL;
CREATE INDEX passages_by_shelf ON passages (agent, corpus, audience) WHERE "current";
CREATE TABLE providers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    secret TEXT,
    agent TEXT,
    public_only BOOLEAN NOT NULL,
    binding TEXT,
    through BIGINT NOT NULL,
    failure TEXT,
    run TEXT,
    due BIGINT,
    batch INTEGER NOT NULL
);
CREATE TABLE refusals (provider TEXT NOT NULL REFERENCES providers (id) ON DELETE CASCADE, passage BIGINT NOT NULL);
CREATE TABLE vectors (passage BIGINT PRIMARY KEY, agent TEXT NOT NULL, audience TEXT NOT NULL, corpus TEXT NOT NULL, vector BYTEA NOT NULL);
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
CREATE TABLE removals (provider TEXT NOT NULL REFERENCES providers (id) ON DELETE CASCADE, passage BIGINT NOT NULL, PRIMARY KEY (provider, passage));
CREATE TABLE retrievals (operation TEXT PRIMARY KEY, conversation TEXT NOT NULL, line BIGINT NOT NULL, given BOOLEAN NOT NULL);
CREATE TABLE told (source TEXT NOT NULL, conversation TEXT NOT NULL, run TEXT NOT NULL, PRIMARY KEY (source, run));

-- erasure: those that are not finished, and the owners of the texts that they have changed, each from which line on.
CREATE TABLE erasures (id BIGINT PRIMARY KEY, line BIGINT, author TEXT NOT NULL, subjects TEXT NOT NULL);
CREATE TABLE erased_from (owner TEXT PRIMARY KEY, since BIGINT NOT NULL);

-- trials: each has a store of its own, in a folder beside the home.
CREATE TABLE trials (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  agent TEXT NOT NULL REFERENCES agents (id),
  created BIGINT NOT NULL,
  now BIGINT NOT NULL,
  expires BIGINT,
  evaluation TEXT,
  substitutes TEXT NOT NULL,
  replay TEXT,
  seq BIGINT NOT NULL
);
-- The texts that a trial holds a copy of. It goes when one of them is erased whole, unless that is a memory.
CREATE TABLE trial_copies (trial TEXT NOT NULL REFERENCES trials (id) ON DELETE CASCADE, text TEXT NOT NULL, PRIMARY KEY (trial, text));

-- evaluations
CREATE TABLE cases (agent TEXT NOT NULL, suite TEXT NOT NULL, place INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (agent, suite, place));
CREATE TABLE evaluations (
  id TEXT PRIMARY KEY,
  operation TEXT NOT NULL UNIQUE,
  run TEXT NOT NULL,
  agent TEXT NOT NULL,
  started BIGINT NOT NULL,
  -- The digests of the change, and of the agent as it was.
  change TEXT,
  baseline TEXT NOT NULL,
  terms TEXT NOT NULL,
  conclusion TEXT,
  adopted BIGINT,
  seq BIGINT NOT NULL
);
CREATE INDEX evaluations_by_change ON evaluations (change, seq);
CREATE INDEX evaluations_by_run ON evaluations (run);
CREATE TABLE attempts (
  evaluation TEXT NOT NULL REFERENCES evaluations (id),
  place INTEGER NOT NULL,
  candidate BOOLEAN NOT NULL,
  repeat INTEGER NOT NULL,
  attempt TEXT NOT NULL,
  PRIMARY KEY (evaluation, place, candidate, repeat)
);
