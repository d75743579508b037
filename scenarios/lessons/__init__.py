"""Guided lessons: their format, their numbers, and the proof that they hold."""
