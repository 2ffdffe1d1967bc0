"""Where pages come from, and what the model may do with them."""
