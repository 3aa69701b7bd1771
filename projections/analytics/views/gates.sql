-- Every result of a gate, from all attempts. Add `where latest` for those that stand now.
--
-- run VARCHAR
-- task VARCHAR: Null for a gate of a phase.
-- phase VARCHAR
-- gate VARCHAR
-- item VARCHAR: Null unless the result is about one item.
-- attempt BIGINT: The gate's try for this item, task or phase: 1, 2 and so on. Null for a skip, which is no try.
-- task_attempt BIGINT: The attempt that its task was in.
-- status VARCHAR: `PASS`, `WARN`, `FAIL` or `SKIPPED`, as recorded. A waiver does not change it.
-- latest BOOLEAN: Whether it is the result that stands now.
-- waived BOOLEAN: Whether a waiver covers it.
-- score DOUBLE
-- duration_ms DOUBLE
-- evidence VARCHAR: `claimed`, `parsed` or `witnessed`.
-- message VARCHAR
-- recorded_at TIMESTAMP
-- source VARCHAR
-- position BIGINT
-- occurred_at TIMESTAMP
-- occurred_precision VARCHAR
WITH parsed AS (
    SELECT run, task, type, source, position, recorded_at, occurred_at, occurred_precision, fold_order,
    unnest(json_transform(data, '{
        "gate": "VARCHAR", "item": "VARCHAR", "phase": "VARCHAR", "folder": "VARCHAR", "status": "VARCHAR",
        "score": "DOUBLE", "duration_ms": "DOUBLE", "evidence": "VARCHAR", "message": "VARCHAR", "attempt": "BIGINT"
    }'))
    FROM counted
    WHERE type IN ('gate.evaluated', 'gate.waived', 'task.status_changed')
),
in_attempts AS (
    SELECT
        * EXCLUDE (attempt),
        if(task IS NULL, concat(phase, chr(9), folder), coalesce(item, '')) AS subject,
        last_value(if(type = 'task.status_changed', coalesce(attempt, 1), NULL) IGNORE NULLS)
            OVER (PARTITION BY run, task ORDER BY fold_order ROWS UNBOUNDED PRECEDING) AS task_attempt
    FROM parsed
),
results AS (
    SELECT
        *,
        count(*) FILTER (status <> 'SKIPPED') OVER (same_gate ROWS UNBOUNDED PRECEDING) AS tries,
        lead(status IGNORE NULLS) OVER same_gate IS NULL AS is_last,
        lead(type) OVER same_gate = 'gate.waived' AS waiver_follows,
        lead(task_attempt) OVER same_gate AS next_attempt
    FROM in_attempts
    WHERE type <> 'task.status_changed'
    WINDOW same_gate AS (PARTITION BY run, task, gate, subject ORDER BY fold_order)
),
-- A waiver that stands has its own position here, and covers the last result.
standing AS (
    SELECT run, task, unnest(standing, recursive := true) FROM state
)
SELECT
    results.* REPLACE (
        if(results.task IS NULL, results.phase, state.phase) AS phase, coalesce(evidence, 'claimed') AS evidence
    ),
    if(status = 'SKIPPED', NULL, tries) AS attempt,
    coalesce(if(standing.waived, is_last, standing.position = results.position), false) AS latest,
    coalesce(
        (standing.waived AND is_last) OR (waiver_follows AND next_attempt IS NOT DISTINCT FROM task_attempt), false
    ) AS waived
FROM results
LEFT JOIN state ON results.run = state.run AND results.task = state.task
LEFT JOIN standing
    ON results.run = standing.run AND results.task IS NOT DISTINCT FROM standing.task
    AND results.gate = standing.gate AND results.subject = standing.subject
WHERE type = 'gate.evaluated'
