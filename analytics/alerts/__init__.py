"""Finding incidents in the stored conversations, and telling people of them."""
