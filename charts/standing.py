from reward_lab.charts.game_results import class_among as class_among  # MOVED
from reward_lab.charts.game_results import each_among as each_among  # MOVED
from reward_lab.charts.game_results import one_among as one_among  # MOVED
