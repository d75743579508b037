from reward_lab.tui.cli.app import launch as launch
from reward_lab.tui.cli.app import require_terminal as require_terminal
