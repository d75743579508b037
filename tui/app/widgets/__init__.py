"""These are the app's widgets, and the dialogs that open over them."""
