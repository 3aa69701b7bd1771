-- Every result of a gate, from all attempts. Add `where latest` for those that stand now.
--
-- run VARCHAR
-- phase VARCHAR
-- task VARCHAR: Null for a gate of a phase.
-- gate VARCHAR
-- item VARCHAR: Null unless the result is about one item.
-- attempt BIGINT: The gate's try for this item, task or phase: 1, 2 and so on. Null for a skip, which is no try.
-- task_attempt BIGINT: The attempt that its task was in.
-- status VARCHAR: `PASS`, `WARN`, `FAIL` or `SKIPPED`, as recorded. A waiver does not change it.
-- latest BOOLEAN: Whether it is the result that stands now.
-- waived BOOLEAN
-- score DOUBLE
-- duration_ms DOUBLE
-- evidence VARCHAR: `claimed`, `parsed` or `witnessed`.
-- message VARCHAR
-- recorded_at TIMESTAMP
-- source VARCHAR
-- position BIGINT
WITH said AS (
    SELECT run, task, type, source, position, recorded_at, turn, unnest(json_transform(data, '{
        "gate": "VARCHAR", "item": "VARCHAR", "phase": "VARCHAR", "folder": "VARCHAR", "status": "VARCHAR",
        "score": "DOUBLE", "duration_ms": "DOUBLE", "evidence": "VARCHAR", "message": "VARCHAR", "attempt": "BIGINT"
    }'))
    FROM counted
    WHERE type IN ('gate.evaluated', 'gate.waived', 'task.status_changed')
),
attempts AS (
    SELECT run, task, turn, coalesce(attempt, 1) AS task_attempt FROM said WHERE type = 'task.status_changed'
),
words AS (
    SELECT
        said.* EXCLUDE (attempt),
        attempts.task_attempt,
        if(said.task IS NULL, concat(phase, chr(9), folder), coalesce(item, '')) AS subject
    FROM said ASOF LEFT JOIN attempts
        ON said.run = attempts.run AND said.task = attempts.task AND said.turn > attempts.turn
    WHERE type <> 'task.status_changed'
),
results AS (
    SELECT
        *,
        count(*) FILTER (status <> 'SKIPPED') OVER so_far AS tries,
        lead(type) OVER in_turn = 'gate.waived' AS waiver_follows,
        lead(task_attempt) OVER in_turn AS next_attempt
    FROM words
    WINDOW
        in_turn AS (PARTITION BY run, task, gate, subject ORDER BY turn),
        so_far AS (PARTITION BY run, task, gate, subject ORDER BY turn ROWS UNBOUNDED PRECEDING)
),
standing AS (
    SELECT run, task, unnest(standing, recursive := true) FROM state
),
-- A waiver takes over the position of the result that it covers, which is the last one.
covered AS (
    SELECT arg_max(words.position, turn) AS position
    FROM words JOIN standing
        ON words.run = standing.run AND words.task IS NOT DISTINCT FROM standing.task
        AND words.gate = standing.gate AND words.subject = standing.subject
    WHERE standing.waived AND type = 'gate.evaluated'
    GROUP BY words.run, words.task, words.gate, words.subject
)
SELECT
    results.* REPLACE (
        if(results.task IS NULL, results.phase, state.phase) AS phase, coalesce(evidence, 'claimed') AS evidence
    ),
    if(status = 'SKIPPED', NULL, tries) AS attempt,
    position IN (SELECT position FROM standing UNION ALL FROM covered) AS latest,
    position IN (FROM covered)
        OR coalesce(waiver_follows AND next_attempt IS NOT DISTINCT FROM task_attempt, false) AS waived
FROM results LEFT JOIN state ON results.run = state.run AND results.task = state.task
WHERE type = 'gate.evaluated'
