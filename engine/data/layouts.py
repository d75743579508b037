from reward_lab.engine.simulation.reading import check_column_name as check_column_name  # MOVED
from reward_lab.engine.simulation.reading import columns_of as columns_of  # MOVED
