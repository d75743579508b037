"""The interactive app: its state, screens and widgets, and the terminal renderer."""
