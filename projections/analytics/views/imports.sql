-- Every imported version of a file.
--
-- run VARCHAR
-- task VARCHAR
-- path VARCHAR: Where that version was found.
-- format VARCHAR
-- version BIGINT
-- sha256 VARCHAR
-- git_commit VARCHAR: For a version taken from git's history.
-- recorded_at TIMESTAMP
-- position BIGINT
SELECT run, task, recorded_at, position, unnest(json_transform(data, '{
    "path": "VARCHAR", "format": "VARCHAR", "version": "BIGINT", "sha256": "VARCHAR", "git_commit": "VARCHAR"
}'))
FROM counted
WHERE type = 'file.imported'
