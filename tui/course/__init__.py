"""The course: lessons, games and the class."""
