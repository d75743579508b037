"""The widgets, and the dialogs that open over them."""
