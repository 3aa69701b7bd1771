-- The events that count. `turn` sorts them as a fold does.
SELECT *, printf('%020d%s %s', clock, origin, id) AS turn FROM log WHERE counts
