from reward_lab.engine.inference.person import fit_person as fit_person
