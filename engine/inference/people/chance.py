from reward_lab.engine.inference.people.fixed_bias import beats_chance as beats_chance  # MOVED
