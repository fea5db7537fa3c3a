"""Choosing turns for people to label, and grouping those that match no intent. No web code."""
