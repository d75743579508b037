from reward_lab.tui.app.application import Shell as Shell  # MOVED
