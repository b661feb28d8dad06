"""From responses to numbers: DuckDB queries, estimates and the planner. The words are in views."""
