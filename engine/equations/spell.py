from reward_lab.engine.equations.arithmetic import Sum as Sum  # MOVED
from reward_lab.engine.equations.arithmetic import WorkedLine as WorkedLine  # MOVED
