"""Classic effects of conditioning: the built-in ones, and reading a user's file of them."""
