from reward_lab.charts.chart import holding as holding  # MOVED
