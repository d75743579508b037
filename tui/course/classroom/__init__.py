"""What a class handed in, and what it adds up to."""
