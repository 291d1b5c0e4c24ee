-- What was asked of the service: resubmit, fromStep, again, correct, start or cancel.
ALTER TABLE resubmissions ADD COLUMN kind TEXT NOT NULL DEFAULT 'resubmit';
-- The step, or the names of the corrected fields.
ALTER TABLE resubmissions ADD COLUMN note TEXT;
ALTER TABLE resubmissions ADD COLUMN request_id TEXT;
CREATE UNIQUE INDEX resubmissions_by_request ON resubmissions (source, environment, flow_id, request_id)
    WHERE request_id IS NOT NULL AND state <> 'refused';

-- 1 if the plan cancels its runs.
ALTER TABLE plans ADD COLUMN cancels BIGINT NOT NULL DEFAULT 0;
