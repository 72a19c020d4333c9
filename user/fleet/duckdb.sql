-- SPDX-License-Identifier: MIT
-- What the questions need in DuckDB, for the Parquet files in the folder $PMUKIT_PARQUET:
--     PMUKIT_PARQUET=DIR duckdb -f duckdb.sql -f slowest-loads.sql
CREATE TEMPORARY VIEW samples AS
FROM read_parquet(getenv('PMUKIT_PARQUET') || '/*.parquet', union_by_name = true);

CREATE TEMPORARY MACRO hex_address(address) AS '0x' || lower(to_hex(address));
