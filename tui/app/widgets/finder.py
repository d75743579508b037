from reward_lab.tui.app.widgets.dialogs import Finder as Finder  # MOVED
from reward_lab.tui.app.widgets.dialogs import matching as matching  # MOVED
