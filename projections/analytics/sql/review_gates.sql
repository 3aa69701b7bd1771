-- How each gate fared in a period. A skip is no try.
WITH tries AS (
    SELECT *, lag(status) OVER (PARTITION BY run, task, phase, gate, item ORDER BY attempt) AS before
    FROM chosen_gates
    WHERE status <> 'SKIPPED'
)
SELECT
    gate, count(*) AS tries, count(*) FILTER (status = 'FAIL') AS failures,
    count(*) FILTER (status = 'PASS' AND before = 'FAIL') AS passed_on_retry,
    median(duration_ms) AS median_ms, round(sum(duration_ms), 3) AS total_ms
FROM tries
GROUP BY gate
ORDER BY gate
