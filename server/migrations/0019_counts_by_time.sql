-- Counts a period's runs for thousands of flows in one pass. Failures count by their end, and have their own index.
CREATE INDEX history_runs_by_time ON history_runs (number, phase, flow) WHERE phase <> 2;
