"""Generated desktop screens with exact boxes. Lengths are logical pixels until the canvas scales them."""
