from reward_lab.tui.cli.app import has_terminal as has_terminal  # MOVED
from reward_lab.tui.cli.app import launch as launch
from reward_lab.tui.cli.app import require_terminal as require_terminal
