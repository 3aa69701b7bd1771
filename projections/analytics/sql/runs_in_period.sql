-- The runs in which some work happened in the `period`. One that states no time at all goes by when it was recorded.
SELECT run
FROM events, period
WHERE hidden IS NULL
    AND type NOT IN ('finding.accepted', 'checkpoint.expired', 'event.retracted', 'content.redacted')
GROUP BY run
HAVING coalesce(bool_or(occurred_at BETWEEN since AND until), bool_or(recorded_at BETWEEN since AND until))
