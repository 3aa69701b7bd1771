-- What `batonlog audit` finds. A query that names it runs the audit.
--
-- run VARCHAR
-- task VARCHAR
-- id VARCHAR: The same in every store.
-- finding VARCHAR
-- severity VARCHAR
-- message VARCHAR
-- details VARCHAR[]
-- position BIGINT: Of the event behind it.
-- source VARCHAR
-- accepted BOOLEAN
-- accepted_by VARCHAR
-- accepted_reason VARCHAR
SELECT
    json->>'run' AS run, json->>'task' AS task, json->>'id' AS id, json->>'finding' AS finding,
    json->>'severity' AS severity, json->>'message' AS message, json->>'$.details[*]' AS details,
    json->>'position' AS position, json->>'source' AS source, (json->>'$.accepted.by') IS NOT NULL AS accepted,
    json->>'$.accepted.by' AS accepted_by, json->>'$.accepted.reason' AS accepted_reason
FROM audit
