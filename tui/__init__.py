"""This package holds all that a person sees: the commands, the app and the course."""
