"""This package holds the built-in scenarios, learners and lessons, and loads and saves them."""
