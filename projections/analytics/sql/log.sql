-- Stored events, typed. Each counts until `revised.sql` says otherwise.
SELECT
    position, header.id, header.type, header.run, header.task, header.actor, header.origin, header.clock, header.key,
    body.source,
    CAST(header.recorded_at AS TIMESTAMP) AS recorded_at,
    CAST(header.occurred_at AS TIMESTAMP) AS occurred_at,
    CASE contains(header.occurred_at, 'T') WHEN true THEN 'time' WHEN false THEN 'date' END AS occurred_precision,
    CAST(NULL AS VARCHAR) AS hidden,
    true AS counts,
    CAST(body.data AS VARCHAR) AS data
FROM stored
