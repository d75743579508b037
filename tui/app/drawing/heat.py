from reward_lab.tui.app.drawing.plot import LEVELS as LEVELS  # MOVED
