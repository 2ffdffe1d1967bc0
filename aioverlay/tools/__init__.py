"""What the model may do, and the consent that it needs."""
