-- The tasks that got an event after position $after. The start of a run bears on all its tasks, as it sets the root.
SELECT run, list(DISTINCT coalesce(task, '')), bool_or(type = 'run.started')
FROM log
WHERE position > $after
GROUP BY run
