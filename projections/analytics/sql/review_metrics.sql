-- Each metric, summed over every attempt of every task.
SELECT metric_totals.name, round(sum(total), 9) AS total, count(*) AS tasks, sum(attempts) AS attempts
FROM metric_totals SEMI JOIN chosen_runs USING (run)
GROUP BY metric_totals.name
ORDER BY metric_totals.name
