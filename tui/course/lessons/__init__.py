"""This package runs a lesson: it works out the numbers, draws the steps and records answers."""
