from reward_lab.scenarios.loading import as_toml as as_toml  # MOVED
from reward_lab.scenarios.loading import save as save  # MOVED
