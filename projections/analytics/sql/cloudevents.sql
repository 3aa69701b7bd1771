-- The fields of `cloudevents.Logged`.
SELECT
    position, id, type, run, task, actor, origin, clock, source, hidden,
    strftime(recorded_at, '%Y-%m-%dT%H:%M:%S.%fZ'),
    if(occurred_precision = 'time', strftime(occurred_at, '%Y-%m-%dT%H:%M:%S.%fZ'), NULL),
    if(occurred_precision = 'date', strftime(occurred_at, '%Y-%m-%d'), NULL),
    data
FROM events
ORDER BY position
