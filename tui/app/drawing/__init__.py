"""Text, charts and colours as lines of styled spans, for the app and the commands alike."""
