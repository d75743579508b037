from reward_lab.tui.app.state.state import Notice as Notice  # MOVED
from reward_lab.tui.app.state.state import Tone as Tone
