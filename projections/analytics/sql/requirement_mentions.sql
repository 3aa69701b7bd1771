-- The events that name requirements, run by run, in the order in which they take effect.
SELECT run, task, source, position, data FROM counted WHERE type = 'requirements.stated' ORDER BY run, fold_order
