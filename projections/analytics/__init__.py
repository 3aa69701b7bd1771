"""SQL over the log: Parquet segments that catch up on read, and an in-memory DuckDB for each query."""
