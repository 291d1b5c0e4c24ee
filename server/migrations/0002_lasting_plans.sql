-- What was asked for, so that the plan can be made afresh. Plans of format 1 have none.
ALTER TABLE plans ADD COLUMN selection_json TEXT;
-- A plan that has started never expires.
ALTER TABLE plans ADD COLUMN started_at BIGINT;
UPDATE plans SET started_at = (SELECT MIN(at) FROM plan_events WHERE plan_id = plans.id AND what = 'started');
ALTER TABLE plans ADD COLUMN waiting_code TEXT;
-- Above 0, the plan was stopped, and runs only to send the groups that so many releases have opened since.
ALTER TABLE plans ADD COLUMN releases_while_stopped BIGINT NOT NULL DEFAULT 0;
-- When a plan that only waits for a slow trial is looked at again.
ALTER TABLE plans ADD COLUMN look_at BIGINT NOT NULL DEFAULT 0;

ALTER TABLE plan_items ADD COLUMN code TEXT;
UPDATE plan_items SET code = 'outcomeUnclear' WHERE state = 'unknown';
UPDATE plan_items SET code = 'alreadyResubmitted' WHERE state = 'refused' AND detail LIKE 'Already resubmitted%';
CREATE INDEX plan_items_by_run ON plan_items (run_id);

-- Format 1 went on calling a trial slow after it had failed.
UPDATE plan_groups SET state = 'trialFailed' WHERE state = 'trialSlow' AND EXISTS (
    SELECT 1 FROM plan_items
    WHERE plan_id = plan_groups.plan_id AND position = plan_groups.trial_position AND result <> 'Succeeded'
);

-- The earliest time for the next resubmission of any plan, on any replica.
CREATE TABLE send_paces (source TEXT PRIMARY KEY, next_at BIGINT NOT NULL);

-- The service can go on listing a run as running for a while after it has agreed to cancel it.
CREATE TABLE cancellations (
    source TEXT NOT NULL,
    run_id TEXT NOT NULL,
    environment TEXT NOT NULL,
    flow_id TEXT NOT NULL,
    by_id TEXT NOT NULL,
    by_name TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (source, run_id, environment, flow_id)
);
