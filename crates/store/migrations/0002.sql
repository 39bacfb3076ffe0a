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
        WHERE m.kind = 'assertion' AND p.corpus = 'memory' AND p.origin = 'real' AND p."current" AND p.run IS NOT NULL
            AND NOT p.marked AND p.until IS NULL AND octet_length(c.text) <= 500
    ) AS facts WHERE bytes <= 2000
);
