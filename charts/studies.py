from reward_lab.charts.fits import comparison_picture as comparison_picture  # MOVED
from reward_lab.charts.fits import fit_picture as fit_picture  # MOVED
from reward_lab.charts.fits import study_picture as study_picture  # MOVED
