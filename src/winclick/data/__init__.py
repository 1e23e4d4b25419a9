"""Training samples: their format, and making them."""
