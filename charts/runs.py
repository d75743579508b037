from reward_lab.charts.simulations import first_trials as first_trials  # MOVED
from reward_lab.charts.simulations import group_behaviour as group_behaviour  # MOVED
from reward_lab.charts.simulations import run_picture as run_picture  # MOVED
