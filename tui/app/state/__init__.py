"""The app's one immutable state, and the actions that return a new one. No Textual here."""
