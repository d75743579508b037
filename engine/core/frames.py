from reward_lab.engine.core.export import to_frame as to_frame  # MOVED
