-- Every handoff.
--
-- run VARCHAR
-- task VARCHAR
-- recipient VARCHAR
-- notes VARCHAR
-- next_steps VARCHAR[]
-- current_step VARCHAR
-- source VARCHAR
-- position BIGINT
SELECT
    *,
    data->>'recipient' AS recipient,
    data->>'notes' AS notes,
    data->>'$.next_steps[*]' AS next_steps,
    data->>'current_step' AS current_step
FROM counted
WHERE type = 'handoff.recorded'
