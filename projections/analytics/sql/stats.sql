-- Where time and failures go. A gate is timed by its tries; an agent or a phase, by its tasks. A skip is no try.
WITH tries AS NOT MATERIALIZED (
    SELECT gates.*, tasks.agent
    FROM chosen_gates AS gates LEFT JOIN tasks USING (run, task)
    WHERE gates.status <> 'SKIPPED'
),
of_tries AS (
    SELECT
        CASE WHEN grouping(gate) = 0 THEN 'gate' WHEN grouping(agent) = 0 THEN 'agent' ELSE 'phase' END AS by_what,
        coalesce(gate, agent, phase) AS name,
        count(*) AS tries,
        count(*) FILTER (status = 'FAIL') AS failures,
        avg(CAST(status = 'PASS' AS INTEGER)) AS pass_rate,
        count(*) FILTER (attempt > 1) AS retries,
        quantile_cont(duration_ms, [0.5, 0.95]) AS quantiles,
        sum(duration_ms) AS total_ms
    FROM tries
    GROUP BY GROUPING SETS (gate, agent, phase)
),
of_tasks AS (
    SELECT
        if(grouping(agent) = 0, 'agent', 'phase') AS by_what,
        coalesce(agent, phase) AS name,
        count(*) AS tasks,
        count(*) FILTER (status = 'failed' OR verdict = 'FAIL') AS failed_tasks,
        sum(greatest(attempt - 1, 0)) AS task_retries,
        quantile_cont(duration_ms, [0.5, 0.95]) AS quantiles,
        sum(duration_ms) AS total_ms
    FROM chosen_tasks
    WHERE status <> 'dropped'
    GROUP BY GROUPING SETS (agent, phase)
),
joined AS (
    SELECT
        coalesce(g.by_what, t.by_what) AS by_what,
        coalesce(g.name, t.name) AS name,
        g.* EXCLUDE (by_what, name, quantiles, total_ms),
        t.* EXCLUDE (by_what, name, quantiles, total_ms),
        if(g.by_what = 'gate', g.quantiles, t.quantiles) AS quantiles,
        if(g.by_what = 'gate', g.total_ms, t.total_ms) AS total_ms
    FROM of_tries AS g FULL JOIN of_tasks AS t ON g.by_what = t.by_what AND g.name IS NOT DISTINCT FROM t.name
)
SELECT
    by_what,
    name,
    coalesce(tries, 0) AS tries,
    coalesce(failures, 0) AS failures,
    pass_rate,
    coalesce(retries, 0) AS retries,
    round(quantiles[1], 3) AS p50_ms,
    round(quantiles[2], 3) AS p95_ms,
    round(total_ms, 3) AS total_ms,
    coalesce(tasks, 0) AS tasks,
    coalesce(failed_tasks, 0) AS failed_tasks,
    coalesce(task_retries, 0) AS task_retries
FROM joined
