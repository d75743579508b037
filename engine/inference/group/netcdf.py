from reward_lab.engine.inference.group.report import as_netcdf as as_netcdf  # MOVED
