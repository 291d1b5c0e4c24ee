-- The trigger's field that tells items apart, if somebody has chosen one.
ALTER TABLE history_flows ADD COLUMN key_field TEXT;
-- Hashes of the item's identity, and of the message that brought it. Only a run without them has a subject_key.
ALTER TABLE history_runs ADD COLUMN item_key BIGINT;
ALTER TABLE history_runs ADD COLUMN message_key BIGINT;
UPDATE history_flows SET unkeyed_below = 9223372036854775807;
CREATE INDEX history_runs_by_item ON history_runs (flow, item_key, phase, number) WHERE item_key IS NOT NULL;
CREATE INDEX history_runs_by_message ON history_runs (flow, message_key, number) WHERE message_key IS NOT NULL AND phase <> 1;
DROP INDEX history_failures;
CREATE INDEX history_failures
    ON history_runs (flow, failed_at, number, cause_id, child_flow, own_cause_id, is_forgotten, item_key, message_key)
    WHERE failed_at IS NOT NULL;

-- The runs that a failure is certain to have started, and that failed too.
CREATE TABLE history_children (
    parent BIGINT NOT NULL REFERENCES history_runs ON DELETE CASCADE,
    child_run TEXT NOT NULL,
    PRIMARY KEY (parent, child_run)
);
CREATE INDEX history_children_by_id ON history_children (child_run);
-- Stored causes lack children and the steps in loops, and may hold a vault's secret.
UPDATE history_runs SET diagnose_at = 0 WHERE failed_at IS NOT NULL AND is_forgotten = 0;
CREATE INDEX history_runs_by_tracking_id ON history_runs (tracking_id) WHERE tracking_id IS NOT NULL;
CREATE INDEX resubmissions_by_run ON resubmissions (run_id);

-- A plan may span sources and environments. Its own source is then a list with commas, and its environment is 'all'.
ALTER TABLE plan_items ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE plan_items ADD COLUMN environment TEXT NOT NULL DEFAULT '';
UPDATE plan_items SET source = (SELECT source FROM plans WHERE id = plan_id),
    environment = (SELECT environment FROM plans WHERE id = plan_id);
-- Why the group's work may be done already, as a problem's code.
ALTER TABLE plan_groups ADD COLUMN doubt TEXT;

-- The environments whose flows the background reader could not list, or only in part, at its latest try.
CREATE TABLE history_listing_failures (
    viewer TEXT NOT NULL,
    source TEXT NOT NULL,
    environment TEXT NOT NULL,
    name TEXT NOT NULL,
    since BIGINT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (viewer, source, environment)
);

-- The parts of a form were stored without their names, so that a password passed unnoticed. They are read again.
CREATE TABLE unnamed_parts AS SELECT run FROM history_fields WHERE fields_json LIKE '%$multipart.%';
DELETE FROM history_terms WHERE run IN (SELECT run FROM unnamed_parts);
DELETE FROM history_fields WHERE run IN (SELECT run FROM unnamed_parts);
UPDATE history_runs SET fields_state = 2 * is_forgotten, subject_key = NULL WHERE number IN (SELECT run FROM unnamed_parts);
UPDATE history_flows SET searched = (SELECT COUNT(*) FROM history_runs WHERE flow = history_flows.number AND fields_state = 1)
    WHERE number IN (SELECT flow FROM history_runs JOIN unnamed_parts ON run = number);
DROP TABLE unnamed_parts;
