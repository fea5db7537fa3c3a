"""ClickHouse: migrations, writes and views."""
