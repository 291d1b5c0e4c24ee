-- Empty for a flow that has no team of its own, whatever its source says.
ALTER TABLE history_flows ADD COLUMN team TEXT;
-- These take the place of the server's settings. fields_state is 4 for a run that was erased, and 5 for one whose
-- fields run_data does not keep.
ALTER TABLE history_flows ADD COLUMN run_data TEXT;
ALTER TABLE history_flows ADD COLUMN keep_days BIGINT;

CREATE TABLE environment_teams (
    source TEXT NOT NULL,
    environment_key TEXT NOT NULL,
    team TEXT NOT NULL,
    PRIMARY KEY (source, environment_key)
);

-- Of the kind 'flow', a maintenance window. Its target is the decision's id, so that a flow can have several.
ALTER TABLE decisions ADD COLUMN muted_from BIGINT;
-- Of the kinds 'assignedRun' and 'assignedCause'. Undoing one brings the earlier assignee back.
ALTER TABLE decisions ADD COLUMN assignee TEXT;
ALTER TABLE decisions ADD COLUMN earlier_assignee TEXT;
CREATE INDEX decisions_by_kind ON decisions (kind);
ALTER TABLE activity ADD COLUMN muted_from BIGINT;
ALTER TABLE activity ADD COLUMN assignee TEXT;

-- The key of the team whose addresses hear of it. Empty for FLOWDESK_ALERT_URL.
ALTER TABLE incidents ADD COLUMN channel TEXT NOT NULL DEFAULT '';
DROP INDEX unresolved_incidents;
CREATE UNIQUE INDEX unresolved_incidents ON incidents (source, channel, trouble) WHERE resolved_at IS NULL;
