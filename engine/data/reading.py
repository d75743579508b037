from reward_lab.engine.simulation.reading import Reader as Reader  # MOVED
