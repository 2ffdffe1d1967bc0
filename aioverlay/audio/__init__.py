"""Sound devices, recordings and echo cancellation."""
