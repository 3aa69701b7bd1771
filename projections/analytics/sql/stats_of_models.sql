-- What each model spent, the most first.
SELECT
    model,
    count(DISTINCT run) AS sessions,
    CAST(sum(input_tokens) AS BIGINT) AS input_tokens,
    CAST(sum(output_tokens) AS BIGINT) AS output_tokens,
    CAST(sum(cache_read_tokens) AS BIGINT) AS cache_read_tokens,
    CAST(sum(cache_write_tokens) AS BIGINT) AS cache_write_tokens
FROM chosen_usage
GROUP BY model
ORDER BY sum(output_tokens) DESC, model
