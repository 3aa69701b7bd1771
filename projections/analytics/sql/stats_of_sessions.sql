-- Agents' sessions, worst first: by verdict, and then by how many gate results failed.
WITH tries AS (
    SELECT run, count(*) AS tries, count(*) FILTER (status = 'FAIL') AS failures FROM chosen_gates GROUP BY run
),
spent AS (
    SELECT run, CAST(sum(output_tokens) AS BIGINT) AS output_tokens FROM chosen_usage GROUP BY run
)
SELECT
    run AS session,
    agent,
    strftime(runs.started_at, '%Y-%m-%d') AS day,
    runs.verdict,
    coalesce(tries, 0) AS tries,
    coalesce(failures, 0) AS failures,
    output_tokens
FROM chosen_runs AS runs
LEFT JOIN (SELECT run, agent FROM tasks WHERE task = 'main') USING (run)
LEFT JOIN tries USING (run)
LEFT JOIN spent USING (run)
WHERE kind = 'implicit' AND starts_with(run, 'session-')
ORDER BY list_position(['FAIL', 'WARN'], runs.verdict) NULLS LAST, failures DESC NULLS LAST, runs.started_at DESC
