-- The tokens that each agent of an imported session spent, by model. Each message counts once.
--
-- run VARCHAR
-- task VARCHAR
-- model VARCHAR
-- input_tokens BIGINT: Without those that were read from the cache or written to it.
-- output_tokens BIGINT: With those of reasoning.
-- cache_read_tokens BIGINT
-- cache_write_tokens BIGINT
SELECT
    run,
    task,
    data->>'model' AS model,
    coalesce(sum(CAST(data->>'input_tokens' AS BIGINT)), 0) AS input_tokens,
    coalesce(sum(CAST(data->>'output_tokens' AS BIGINT)), 0) AS output_tokens,
    coalesce(sum(CAST(data->>'cache_read_tokens' AS BIGINT)), 0) AS cache_read_tokens,
    coalesce(sum(CAST(data->>'cache_write_tokens' AS BIGINT)), 0) AS cache_write_tokens
FROM counted
WHERE type = 'usage.recorded'
GROUP BY ALL
