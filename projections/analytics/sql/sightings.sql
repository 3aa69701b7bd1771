-- Every result of the gates that have ever named one test, oldest first.
WITH named AS (
    SELECT position, any_value(task) AS task, any_value(gate) AS gate, min(outcome) AS outcome, min(message) AS message
    FROM checks
    WHERE name = ?
    GROUP BY position
)
SELECT
    run, gates.task, gates.gate, status, outcome, position,
    left(strftime(occurred_at, '%Y-%m-%dT%H:%M:%S'), if(occurred_precision = 'date', 10, 19)) AS "when", named.message
FROM gates LEFT JOIN named USING (position)
WHERE attempt IS NOT NULL
    AND EXISTS (FROM named AS ever WHERE ever.gate = gates.gate AND ever.task IS NOT DISTINCT FROM gates.task)
ORDER BY coalesce(occurred_at, recorded_at), position
