"""From responses to results: DuckDB queries, intervals, charts, the report and exports."""
