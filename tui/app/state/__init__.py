"""The lab's one immutable state, and the actions that return a new one. None of it uses Textual."""
