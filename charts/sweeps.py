from reward_lab.charts.chart import parameter_axis as parameter_axis  # MOVED
from reward_lab.charts.simulations import sweep_picture as sweep_picture  # MOVED
