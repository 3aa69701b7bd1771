-- The tries of all gates, by day.
SELECT strftime(occurred_at, '%Y-%m-%d') AS day, count(*) AS tries, count(*) FILTER (status = 'PASS') AS passes
FROM chosen_gates
WHERE status <> 'SKIPPED' AND occurred_at IS NOT NULL
GROUP BY day
