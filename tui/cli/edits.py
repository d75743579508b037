from reward_lab.api.editing import edits_between as edits_between  # MOVED
from reward_lab.api.editing import with_edits as with_edits  # MOVED
