"""The company's documents, cut into passages that a question can find."""
