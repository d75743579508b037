"""A lesson on screen: where the student is, the words that they see, and the marks."""
