"""This package holds the built-in lessons, and the code that reads a lesson's file."""
