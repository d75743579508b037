"""The home lists every scenario, lesson and game. The app is given it, as it cannot import it."""
