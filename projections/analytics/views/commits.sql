-- The commits that each task cites, and those that `import` matched to it, once each.
--
-- run VARCHAR
-- task VARCHAR
-- sha VARCHAR: As it was given, in full or shortened.
-- message VARCHAR
-- source VARCHAR
-- position BIGINT
-- git_commit VARCHAR: For an imported plan, the commit as `HEAD` had it at the last import. Null if it had none.
-- matched_by VARCHAR: `hash`, `scope`, `squash` or `tick`.
WITH mentions AS (
    SELECT run, task, source, position, fold_order, unnest(
        json_transform(data->'commits', '[{"sha": "VARCHAR", "message": "VARCHAR"}]'), recursive := true
    )
    FROM counted
    WHERE type = 'files.changed'
),
cited AS (
    SELECT
        run, task, sha, arg_max(message, fold_order) AS message,
        unnest(arg_max({source: source, position: position}, fold_order))
    FROM mentions
    GROUP BY run, task, sha
),
last_matches AS (
    SELECT run, task, unnest(arg_max({source: source, position: position, data: data}, fold_order))
    FROM counted
    WHERE type = 'commits.matched' AND task IN (SELECT task FROM counted WHERE type = 'task.declared')
    GROUP BY run, task
),
matches AS (
    SELECT run, task, source, position, unnest(json_transform(data->'commits', '[{
        "sha": "VARCHAR", "message": "VARCHAR", "matched_by": "VARCHAR", "cited_as": "VARCHAR[]"
    }]')) AS found
    FROM last_matches
),
matched AS (
    SELECT
        run, task, source, position, found.sha AS git_commit, found.message AS message, found.matched_by AS matched_by,
        unnest(coalesce(found.cited_as, [found.sha])) AS sha
    FROM matches
)
SELECT
    run, task, sha, git_commit, matched_by, coalesce(cited.message, matched.message) AS message,
    coalesce(cited.source, matched.source) AS source, coalesce(cited.position, matched.position) AS position
FROM cited FULL JOIN matched USING (run, task, sha)
