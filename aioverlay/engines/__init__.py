"""One thin module for each model, and the store that holds them."""
