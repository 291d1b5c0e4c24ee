-- The currency of a list's amounts. NULL if its import named none; it is then the server's.
ALTER TABLE lists ADD COLUMN currency TEXT;

-- The account that an approver's name stands for. It outlives imports, so that a new list frees no name.
CREATE TABLE approver_bindings (
    name TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    object_id TEXT NOT NULL,
    bound_at BIGINT NOT NULL
);
CREATE INDEX approver_bindings_by_account ON approver_bindings (object_id, tenant);

-- Addresses pasted from Outlook were stored with their angle brackets, and so matched nobody.
INSERT INTO approvers (cost_center, approver)
SELECT cost_center, substr(approver, 2, length(approver) - 2) FROM approvers WHERE approver LIKE '<%@%>'
ON CONFLICT DO NOTHING;
DELETE FROM approvers WHERE approver LIKE '<%@%>';
