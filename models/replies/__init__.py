"""Replies for agents, drafted from the company's own documents."""
