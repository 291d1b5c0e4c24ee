-- The id of the cause that was muted, or through which a run was marked.
ALTER TABLE activity ADD COLUMN cause TEXT;
-- The end of the muting that this decision has replaced, and that undoing it brings back.
ALTER TABLE decisions ADD COLUMN earlier_muting BIGINT;
-- `detail`, for programs.
ALTER TABLE resubmissions ADD COLUMN code TEXT;
-- The one group that was released or left out.
ALTER TABLE plan_events ADD COLUMN group_id TEXT;
