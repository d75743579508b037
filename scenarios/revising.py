from reward_lab.api.editing import revised as revised  # MOVED
from reward_lab.api.editing import switched as switched  # MOVED
from reward_lab.api.editing import texts_of as texts_of  # MOVED
