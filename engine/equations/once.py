from reward_lab.engine.equations.tables import numbers as numbers  # MOVED
