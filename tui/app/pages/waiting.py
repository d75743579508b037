from reward_lab.tui.app.pages.page import waiting as waiting  # MOVED
