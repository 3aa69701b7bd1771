-- Every waiver of a gate, whether or not the gate was tried.
--
-- run VARCHAR
-- task VARCHAR
-- gate VARCHAR
-- item VARCHAR
-- reason VARCHAR
-- actor VARCHAR
-- recorded_at TIMESTAMP
-- position BIGINT
-- occurred_at TIMESTAMP
-- occurred_precision VARCHAR
SELECT *, data->>'gate' AS gate, data->>'item' AS item, data->>'reason' AS reason
FROM counted
WHERE type = 'gate.waived'
