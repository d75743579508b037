"""The course is what a class uses: guided lessons, games to play, and a summary of their work."""
