from reward_lab.engine.inference.person import PersonFit as PersonFit  # MOVED
from reward_lab.engine.inference.person import fit_person as fit_person
