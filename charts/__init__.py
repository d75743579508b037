"""What is drawn, as values. `tui.drawing` shows them in a terminal, and `figure` in a file."""
