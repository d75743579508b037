"""This package says what is drawn, as values that know nothing of a screen.

`chart`, `text` and `picture` define those values. `figure` draws them with matplotlib, and
`tui.app.drawing` draws them in a terminal. Every other module turns a result into a picture.
"""
