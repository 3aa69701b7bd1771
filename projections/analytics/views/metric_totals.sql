-- Each metric of each task, summed over its attempts. The last value in an attempt is that attempt's.
--
-- run VARCHAR
-- task VARCHAR
-- name VARCHAR
-- total DOUBLE: Without what a fork carried over, which was spent in another run.
-- attempts BIGINT: How many attempts reported it.
WITH in_attempts AS (
    SELECT
        run, task, type, data, fold_order,
        coalesce(max(CAST(data->>'attempt' AS BIGINT)) OVER (of_task ROWS UNBOUNDED PRECEDING), 1) AS attempt,
        bool_or(json_exists(data, 'carried_from')) OVER (of_task ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
            AS is_carried
    FROM counted
    WHERE type IN ('metrics.recorded', 'task.status_changed')
    WINDOW of_task AS (PARTITION BY run, task ORDER BY fold_order)
),
mentions AS (
    SELECT run, task, attempt, fold_order, unnest(
        map_entries(CAST(data->'metrics' AS MAP(VARCHAR, DOUBLE))), recursive := true
    )
    FROM in_attempts
    WHERE type = 'metrics.recorded' AND NOT is_carried
),
by_attempt AS (
    SELECT run, task, key AS name, arg_max(value, fold_order) AS value FROM mentions GROUP BY run, task, key, attempt
)
SELECT run, task, name, sum(value) AS total, count(*) AS attempts FROM by_attempt GROUP BY run, task, name
