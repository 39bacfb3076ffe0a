-- conversations: a folder and a model of its own. With none, its agent's.
ALTER TABLE conversations ADD COLUMN workspace TEXT;
ALTER TABLE conversations ADD COLUMN model TEXT;
-- When a person's message came, as the owner's clock showed it.
ALTER TABLE entries ADD COLUMN said TEXT;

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
-- The last run that read outside text. Null where the mark was only handed on.
ALTER TABLE marks ADD COLUMN run TEXT;
UPDATE marks SET run = (SELECT max(id) FROM runs WHERE conversation = marks.conversation);
-- Digests of the addresses and origins that a conversation and its delegates were given, or made up themselves.
CREATE TABLE addresses (root TEXT NOT NULL, digest BYTEA NOT NULL, given BOOLEAN NOT NULL, PRIMARY KEY (root, digest));
-- The last line that was searched for addresses, and whether files may have been changed since the mark.
CREATE TABLE address_scans (root TEXT PRIMARY KEY, through BIGINT NOT NULL, files_changed BOOLEAN NOT NULL);
-- Format 1 does not say which messages were forwarded, so a conversation that is marked already starts afresh.
INSERT INTO address_scans
SELECT DISTINCT c.root, h.seq, true FROM marks m JOIN conversations c ON c.id = m.conversation CROSS JOIN ledger_head h;
-- The messages that a person passed on, and did not write.
CREATE TABLE forwarded (text TEXT PRIMARY KEY);
-- What the owner has allowed until a family of runs ends.
CREATE TABLE run_approvals (root TEXT NOT NULL, need TEXT NOT NULL, PRIMARY KEY (root, need));

-- events: the owner has written or approved its check, as it is now.
ALTER TABLE sources ADD COLUMN check_approved BOOLEAN NOT NULL DEFAULT false;
UPDATE sources SET check_approved = true WHERE made_by = 'person';
