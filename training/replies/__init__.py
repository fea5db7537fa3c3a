"""Training and scoring the reader and the generator."""
