"""ClickHouse, and what reads it: the dashboard and the alerts."""
