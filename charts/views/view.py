from reward_lab.charts.views.scene import TaskView as TaskView  # MOVED
