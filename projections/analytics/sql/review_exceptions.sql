-- The runs in which something was waived, forced or given up.
SELECT DISTINCT run
FROM events SEMI JOIN chosen_runs USING (run)
WHERE type = 'gate.waived'
    OR (type = 'task.status_changed' AND json_exists(data, 'forced'))
    OR (type IN ('phase.closed', 'run.finished') AND json_exists(data, 'reason'))
