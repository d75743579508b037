from reward_lab.engine.inference.group.cohorts import By as By  # MOVED
from reward_lab.engine.inference.group.cohorts import from_texts as from_texts
