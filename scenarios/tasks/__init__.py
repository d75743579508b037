"""Task files: finding, reading and writing them."""
