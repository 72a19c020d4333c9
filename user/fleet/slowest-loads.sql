-- SPDX-License-Identifier: MIT
-- The loads that cost the most cycles on all machines together. For DuckDB and for Spark.
-- A build ID names a program wherever it ran. Code without one is known by its program's name.
SELECT
    sum(total_lat) AS sum_lat,
    count(*) AS count,
    round(avg(total_lat), 2) AS mean_lat,
    count(DISTINCT host) AS hosts,
    hex_address(file_address) AS address,
    min(symbol) AS symbol,
    min(file) AS file,
    min(line) AS line,
    min(dso) AS dso,
    min(build_id) AS build_id
FROM samples
WHERE op = 'load'
GROUP BY coalesce(samples.build_id, samples.dso), file_address
ORDER BY sum_lat DESC NULLS LAST, file_address, dso, build_id
