-- The events of runs that were read again, with what their histories now say of each.
SELECT log.* REPLACE (revisions.source AS source, revisions.hidden AS hidden, revisions.counts AS counts)
FROM log JOIN revisions USING (position)
