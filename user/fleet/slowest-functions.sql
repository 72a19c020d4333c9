-- SPDX-License-Identifier: MIT
-- The functions that cost the most cycles on all machines together. For DuckDB and for Spark.
-- A build ID names a program wherever it ran. Code without one is known by its program's name.
SELECT
    sum(total_lat) AS sum_lat,
    count(*) AS count,
    round(avg(total_lat), 2) AS mean_lat,
    count(DISTINCT host) AS hosts,
    symbol,
    min(dso) AS dso,
    min(build_id) AS build_id
FROM samples
GROUP BY coalesce(samples.build_id, samples.dso), symbol
ORDER BY sum_lat DESC NULLS LAST, symbol NULLS LAST, dso, build_id
