-- The completed items of each task's current attempt.
--
-- run VARCHAR
-- task VARCHAR
-- item VARCHAR
-- batch BIGINT
-- status VARCHAR: The worst of what its batch and its own gates said.
-- score DOUBLE: As stated, or else as computed.
-- computed_score DOUBLE: From the scores of its parts.
-- source VARCHAR
-- position BIGINT
-- git_commit VARCHAR: The commit that ticked its box, for a task list that was imported with `--history`.
WITH batches AS (
    -- Parsed before the items are spread into rows, or each row would parse the whole event again.
    SELECT run, task, source, position, fold_order, data->>'number' AS batch,
        data->>'git_commit' AS git_commit, data->>'$.items[*].name' AS names
    FROM counted
    WHERE type = 'batch.completed'
),
mentions AS (
    SELECT * EXCLUDE (names), unnest(names) AS item FROM batches
),
last_mentions AS (
    SELECT run, task, item, unnest(
        arg_max({batch: batch, source: source, position: position, git_commit: git_commit}, fold_order)
    )
    FROM mentions
    GROUP BY run, task, item
)
FROM state LEFT JOIN last_mentions USING (run, task, item)
