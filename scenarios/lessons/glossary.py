from reward_lab.scenarios.lessons.course import terms_in as terms_in  # MOVED
