-- Every event, including those that no longer count. No other view shows those.
--
-- position BIGINT: Its number in this store, from 1.
-- id VARCHAR: The same in every store.
-- type VARCHAR
-- run VARCHAR
-- task VARCHAR
-- actor VARCHAR
-- source VARCHAR
-- recorded_at TIMESTAMP
-- occurred_at TIMESTAMP
-- occurred_precision VARCHAR
-- retracted BOOLEAN
-- hidden VARCHAR: Why it does not count: `retracted`, `superseded` by a later import, or a `duplicate` from a merge.
-- origin VARCHAR: The store that first recorded it.
-- clock BIGINT: Events take effect in the order of `clock`, `origin`, `id`.
-- data JSON: Its fields, as in `data->>'reason'`. Those that are null, false or empty are left out.
WITH defaults AS (
    -- The stored form leaves out a field that is at its default.
    SELECT *, CASE
        WHEN type = 'run.started' AND NOT json_exists(data, 'kind') THEN '"kind":"explicit"'
        WHEN type = 'task.status_changed' AND NOT json_exists(data, 'attempt') THEN '"attempt":1'
        WHEN type = 'gate.evaluated' AND NOT json_exists(data, 'evidence') THEN '"evidence":"claimed"'
        WHEN type = 'note.recorded' AND NOT json_exists(data, 'kind') THEN '"kind":"note"'
        WHEN type = 'claim.recorded' AND NOT json_exists(data, 'scope') THEN '"scope":"unstated"'
        WHEN type = 'file.imported' AND NOT json_exists(data, 'encoding') THEN '"encoding":"utf-8"'
    END AS omitted
    FROM log
)
SELECT
    * REPLACE (CASE
        WHEN omitted IS NULL THEN data
        WHEN data = '{}' THEN '{' || omitted || '}'
        ELSE '{' || omitted || ',' || substr(data, 2)
    END AS data),
    hidden IS NOT DISTINCT FROM 'retracted' AS retracted
FROM defaults
