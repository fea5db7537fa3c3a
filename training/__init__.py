"""Turning labelled conversations into a bundle. Needs the `train` extra."""
