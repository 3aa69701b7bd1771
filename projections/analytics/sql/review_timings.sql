-- How long each task and each passing gate took, oldest first. A failure may stop early, so it says nothing of speed.
-- Two sessions have only names in common, so their durations are no series.
WITH timed AS (
    SELECT 'task' AS kind, task AS name, run, coalesce(finished_at, started_at) AS happened, duration_ms
    FROM chosen_tasks
    WHERE status = 'completed'
    UNION ALL
    SELECT 'gate', concat_ws(' of ', gate, task), run, min(occurred_at), median(duration_ms)
    FROM chosen_gates
    WHERE status = 'PASS'
    GROUP BY run, task, gate
)
SELECT timed.kind, timed.name, run, strftime(happened, '%Y-%m-%d') AS day, duration_ms
FROM timed JOIN runs USING (run)
WHERE happened IS NOT NULL AND duration_ms IS NOT NULL
    AND NOT (runs.kind <> 'explicit' AND runs.name IS NOT DISTINCT FROM 'session')
ORDER BY happened, run, timed.name
