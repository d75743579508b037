from reward_lab.engine.tasks.bandit import PARTS as PARTS  # MOVED
