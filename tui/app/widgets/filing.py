from reward_lab.tui.app.widgets.dialogs import command_reader as command_reader  # MOVED
from reward_lab.tui.app.widgets.dialogs import file_prompt as file_prompt  # MOVED
