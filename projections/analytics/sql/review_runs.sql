-- The runs of a period. One that states no start of its own began with its first task.
SELECT
    run, status, verdict, status = 'open' AND kind = 'explicit' AS is_running,
    run NOT IN (SELECT run FROM gates WHERE evidence <> 'claimed') AS on_claims,
    run NOT IN (SELECT run FROM gates)
        AND run IN (SELECT run FROM events WHERE type = 'run.started' AND json_exists(data, 'forked_from'))
        AS _is_idle_fork,
    coalesce(unfinished, 0) AS _unfinished,
    coalesce(
        if(started_precision = 'date', strftime(started_at, '%Y-%m-%d'), strftime(started_at, '%Y-%m-%dT%H:%M:%SZ')),
        strftime(first_task, '%Y-%m-%d')
    ) AS started_at,
    if(
        started_precision = 'time' AND finished_precision = 'time' AND finished_at >= started_at,
        date_diff('millisecond', started_at, finished_at), NULL
    ) AS duration_ms
FROM chosen_runs
LEFT JOIN (
    SELECT
        run, min(coalesce(started_at, finished_at)) AS first_task,
        count(*) FILTER (status NOT IN ('completed', 'dropped')) AS unfinished
    FROM tasks GROUP BY run
) USING (run)
