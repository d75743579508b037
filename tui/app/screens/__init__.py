"""The screens of the app, and what their keys do."""
