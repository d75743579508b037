from reward_lab.tui.app.widgets.pane import banner as banner  # MOVED
from reward_lab.tui.app.widgets.pane import notice_lines as notice_lines  # MOVED
