-- Normalized accuracy by split and group, and its covariance clustered by participant and episode.
-- The query of trials has the columns split, "group", participant, episode, box, outcome and guess.
WITH given AS NOT MATERIALIZED (
    SELECT split, "group" AS g, participant, episode, coalesce(box, '') AS box, outcome,
        (guess = outcome)::INT AS hit
    FROM ({trials})
),
by_person AS MATERIALIZED (
    SELECT split, g, box, outcome, participant, count(*) AS n, sum(hit)::BIGINT AS k
    FROM given GROUP BY ALL
),
by_episode AS MATERIALIZED (
    SELECT split, g, box, outcome, episode, count(*) AS n, sum(hit)::BIGINT AS k
    FROM given GROUP BY ALL
),
-- A box counts once both of its outcomes have been met.
boxes AS (SELECT split, box FROM by_episode GROUP BY ALL HAVING min(outcome) <> max(outcome)),
cells AS MATERIALIZED (
    SELECT split, g, box, outcome, sum(n)::DOUBLE AS total, sum(k) / sum(n) AS accuracy,
        count(*) AS episodes, 0.5 / any_value(boxes) AS weight
    FROM by_episode
    JOIN (SELECT *, count(*) OVER (PARTITION BY split) AS boxes FROM boxes) USING (split, box)
    GROUP BY split, g, box, outcome
),
-- Each cluster's pull on its group's estimate, enlarged for the few clusters that set the mean.
pulls AS MATERIALIZED (
    SELECT split, g, participant, sum(n) AS n, sum((k - n * accuracy) * weight / total) AS pull
    FROM by_person LEFT JOIN cells USING (split, g, box, outcome) GROUP BY ALL
),
sizes AS MATERIALIZED (SELECT split, g, count(*) AS people, sum(n) AS responses FROM pulls GROUP BY ALL),
person_pulls AS MATERIALIZED (
    SELECT split, g, participant, pull * sqrt(people / greatest(people - 1, 1)) AS pull
    FROM pulls JOIN sizes USING (split, g)
),
episode_pulls AS MATERIALIZED (
    SELECT split, g, episode,
        sum((k - n * accuracy) * weight / total * sqrt(episodes / greatest(episodes - 1, 1))) AS pull
    FROM by_episode JOIN cells USING (split, g, box, outcome) GROUP BY ALL
),
person_covariance AS (
    SELECT split, a.g, map(list(other), list(covariance)) AS by_person FROM (
        SELECT split, a.g, b.g AS other, coalesce(sum(a.pull * b.pull), 0) AS covariance
        FROM person_pulls a JOIN person_pulls b USING (split, participant) GROUP BY ALL
    ) a GROUP BY ALL
),
episode_covariance AS (
    SELECT split, a.g, map(list(other), list(covariance)) AS by_episode FROM (
        SELECT split, a.g, b.g AS other, sum(a.pull * b.pull) AS covariance
        FROM episode_pulls a JOIN episode_pulls b USING (split, episode) GROUP BY ALL
    ) a GROUP BY ALL
),
means AS (
    SELECT split, g,
        CASE WHEN sum(weight) > 0.999999 THEN sum(weight * accuracy) END AS accuracy,
        sum(weight * weight * accuracy * (1 - accuracy) / greatest(total - 1, 1)) AS by_response,
        sum(episodes - 1) AS episode_freedom, sum(if(episodes = 1, weight * weight, 0)) AS lone
    FROM cells GROUP BY ALL
)
SELECT split, g, accuracy, people, responses, episode_freedom, lone, by_response, by_person, by_episode
FROM sizes
LEFT JOIN means USING (split, g)
LEFT JOIN person_covariance USING (split, g)
LEFT JOIN episode_covariance USING (split, g)
ORDER BY split, g
