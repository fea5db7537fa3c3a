"""From supervisors' corrections and recent traffic to a better bundle. docs/refresh.md describes it."""
