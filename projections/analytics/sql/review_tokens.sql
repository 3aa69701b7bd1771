-- Tokens by agent and model, the most first.
SELECT
    agent, model,
    coalesce(sum(input_tokens), 0) AS input_tokens, coalesce(sum(output_tokens), 0) AS output_tokens,
    coalesce(sum(cache_read_tokens), 0) AS cache_read_tokens, coalesce(sum(cache_write_tokens), 0) AS cache_write_tokens
FROM usage SEMI JOIN chosen_runs USING (run) LEFT JOIN tasks USING (run, task)
GROUP BY agent, model
ORDER BY sum(input_tokens) + sum(output_tokens) DESC, agent, model
