"""The two-step group model in NumPyro. It runs in an environment of its own.

python numpyro_peer.py TRIALS.csv SEED

The trials are those that `reward-lab run two-step --data` writes, with rewards of 0 to 1. It
prints JSON: the least effective sample size of any μ or σ, its CPU seconds, and the means.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from jax.scipy.special import ndtr
from numpyro.diagnostics import effective_sample_size
from numpyro.distributions import HalfNormal, Normal
from numpyro.infer import MCMC, NUTS

# The priors of β, α, λ, w, π and ρ, as docs/methods.md gives them.
M, S = np.array([np.log(3), 0, 0, 0, 0, 0]), np.array([1, 1, 1, 1, 0.5, 0.5])


def read_trials(file):
    """Return each column as [trial, person]. Shorter records end in trials that do not count."""
    table = pd.read_csv(file).query("missed == 0")
    table["position"] = (table.action != table.stimuli_first).astype(int)
    before = table.groupby("participant")[["s1", "action", "position"]].shift()
    # These are how much each kind of stickiness favours the second ship over the first.
    table["same_ship"] = ((before.s1 == table.s1) * (2 * before.action - 1)).fillna(0)
    table["same_side"] = ((2 * before.position - 1) * (1 - 2 * table.stimuli_first)).fillna(0)
    table["counts"], table["order"] = 1, table.groupby("participant").cumcount()
    names = ["s1", "action", "s2", "reward", "same_ship", "same_side", "counts"]
    wide = table.pivot(index="order", columns="participant", values=names).fillna(0)
    return {name: wide[name].to_numpy(np.float32) for name in names}


def model(trials):
    people = trials["reward"].shape[1]
    mu, sigma = numpyro.sample("mu", Normal(M, S)), numpyro.sample("sigma", HalfNormal(S))
    scores = numpyro.sample("scores", Normal().expand([len(M), people]))
    z = mu[:, None] + sigma[:, None] * scores
    beta, (alpha, trace, w), (pi, rho) = jnp.exp(z[0]), ndtr(z[1:4]), z[4:]

    # Multiplying by indicators is several times quicker in JAX than indexing each person's table.
    port, ship, planet = (
        np.eye(2, dtype=np.float32)[trials[name].astype(int)].transpose(0, 2, 1)
        for name in ("s1", "action", "s2")
    )
    flown = port[:, :, None] * ship[:, None]

    def learn(values, trial):
        (q1, q2), (port, flown, planet, reward) = values, trial
        model_free = (port * (q1[:, 1] - q1[:, 0])).sum(axis=0)
        advantage = w * (q2[0] - q2[1]) + (1 - w) * model_free
        reached = (planet * q2).sum(axis=0)
        delta1, delta2 = reached - (flown * q1).sum(axis=(0, 1)), reward - reached
        q1 += flown * alpha * (delta1 + trace * delta2)
        return (q1, q2 + planet * alpha * delta2), advantage

    start = jnp.full((2, 2, people), 0.5), jnp.full((2, people), 0.5)
    _, advantage = jax.lax.scan(learn, start, (port, flown, planet, trials["reward"]))
    log_odds = beta * (advantage + pi * trials["same_ship"] + rho * trials["same_side"])
    log_chances = jax.nn.log_sigmoid((2 * trials["action"] - 1) * log_odds)
    numpyro.factor("choices", (trials["counts"] * log_chances).sum())


def main(file, seed):
    trials, start = read_trials(file), time.process_time()
    chains = MCMC(
        NUTS(lambda: model(trials), target_accept_prob=0.9),
        num_warmup=1000,
        num_samples=1000,
        num_chains=4,
        chain_method="sequential",
        progress_bar=False,
    )
    chains.run(jax.random.PRNGKey(int(seed)))
    draws = chains.get_samples(group_by_chain=True)
    terms = np.concatenate([draws["mu"], draws["sigma"]], axis=-1)
    found = {
        "ess": float(effective_sample_size(terms).min()),
        "seconds": time.process_time() - start,
        "means": terms.mean(axis=(0, 1)).astype(float).round(3).tolist(),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
