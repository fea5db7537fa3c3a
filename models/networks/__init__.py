"""The torch networks behind a bundle's graphs. Needs the `train` extra."""
