"""Each module is one `make bench NAME=…`. It prints a table and a summary, and fails when a target is missed."""
