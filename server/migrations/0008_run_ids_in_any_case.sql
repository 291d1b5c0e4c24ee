-- Azure ignores the letter case of a run's id, so two spellings must claim the same attempt.
CREATE UNIQUE INDEX resubmissions_in_any_case ON resubmissions (environment, flow_id, LOWER(run_id), attempt)
    WHERE source = 'logic-apps';
