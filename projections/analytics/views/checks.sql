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
WITH results AS (
    -- Parsed before the checks are spread into rows, or each row would parse the whole event again.
    SELECT run, task, source, position, unnest(json_transform(data, '{
        "gate": "VARCHAR", "item": "VARCHAR",
        "checks": [{"name": "VARCHAR", "outcome": "VARCHAR", "message": "VARCHAR"}]
    }'))
    FROM counted
    WHERE type = 'gate.evaluated'
)
SELECT * EXCLUDE (checks), unnest(checks, recursive := true) FROM results
