-- The named checks of every gate result. Join `gates` on `position` for the result.
--
-- run VARCHAR
-- task VARCHAR
-- gate VARCHAR
-- item VARCHAR
-- name VARCHAR
-- outcome VARCHAR: `passed`, `failed` or `skipped`.
-- message VARCHAR
-- source VARCHAR
-- position BIGINT
SELECT run, task, source, position, data->>'gate' AS gate, data->>'item' AS item, unnest(
    json_transform(data->'checks', '[{"name": "VARCHAR", "outcome": "VARCHAR", "message": "VARCHAR"}]'),
    recursive := true
)
FROM counted
WHERE type = 'gate.evaluated'
