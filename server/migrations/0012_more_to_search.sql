-- The words of a failure's error and cause. Those of a cause that lies in a child flow are for that flow's readers only.
ALTER TABLE history_runs ADD COLUMN error_words TEXT;
ALTER TABLE history_runs ADD COLUMN child_words TEXT;
-- The words of all runs are made anew, with their keys.
UPDATE history_flows SET unkeyed_below = 9223372036854775807 WHERE runs > 0;

-- The fields of the runs below this number were read before XML, files' names and the like were. They are read again.
ALTER TABLE history_flows ADD COLUMN outdated_below BIGINT NOT NULL DEFAULT 0;
UPDATE history_flows SET outdated_below = 1 + (SELECT MAX(number) FROM history_runs WHERE flow = history_flows.number)
    WHERE searched > 0 AND runs > 0;

-- Some of its runs have fields_state 3: fields are stored, but not all that may name the item.
ALTER TABLE history_flows ADD COLUMN has_partial_fields BIGINT NOT NULL DEFAULT 0;
