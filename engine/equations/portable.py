from reward_lab.engine.equations.numpy_export import as_numpy as as_numpy  # MOVED
