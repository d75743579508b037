from reward_lab.tui.app.state.state import Tone as Tone
