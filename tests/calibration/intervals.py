"""Do the intervals of --within, --by and --contrast cover the truth 95% of the time?

Give the number of studies, 100 by default, and then any of the designs' names.
"""

import math
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.special import ndtr

sys.path.insert(0, str(Path(__file__).parent.parent))

from known_studies import fitted, reversals

ALPHA, BETA = -0.25, math.log(5)  # the median person's, on the probit and the log scale


def values(z):
    return {"alpha": float(ndtr(z[0])), "beta": math.exp(z[1])}


def person(rng):
    return rng.normal([ALPHA, BETA], [0.5, 0.4])


def paired(people, rng, seed):
    """The drug lowers β by about 26%, and α by nothing. Both vary from one day to the next."""
    rows = []
    for number in range(people):
        level, change = person(rng), rng.normal([0, -0.3], 0.2)
        for condition, side in ("placebo", -0.5), ("drug", 0.5):
            rows.append(
                {"person": number, "condition": condition, "values": values(level + side * change)}
            )
    truths = {
        ("drug", "alpha", "difference"): 0,
        ("drug", "beta", "difference"): math.exp(BETA - 0.15) - math.exp(BETA + 0.15),
    }
    return fitted(reversals(), rows, seed), truths


def ageing(people, rng, seed):
    """The drug's effect on β grows with age, and it has none on α."""
    ages, rows = rng.uniform(20, 70, people), []
    for number, age in enumerate(ages):
        level, change = person(rng), rng.normal([0, -0.3 - 0.01 * (age - ages.mean())], 0.2)
        for condition, side in ("placebo", -0.5), ("drug", 0.5):
            row = {"person": number, "condition": condition, "age": float(age)}
            rows.append(row | {"values": values(level + side * change)})
    truths = {
        ("drug by age", "alpha", "interaction"): 0,
        ("drug by age", "beta", "interaction"): -0.01 * ages.std(ddof=1),
    }
    return fitted(reversals(), rows, seed, by=["age"]), truths


def doses(people, rng, seed):
    """There are three conditions and two groups, and a fifth of the people lack a condition."""
    effects = {"controls": [0, -0.1, -0.2], "patients": [0, -0.3, -0.6]}
    rows = []
    for number in range(people):
        level, group = person(rng), list(effects)[number % 2]
        for place, condition in enumerate(["placebo", "low", "high"]):
            z = rng.normal(level + np.array([0, effects[group][place]]), 0.15)
            if number % 5 != 4 or place != number % 3:
                rows.append(
                    {"person": number, "condition": condition, "group": group, "values": values(z)}
                )

    def beta(place, *groups):
        return math.exp(BETA + np.mean([effects[group][place] for group in groups or effects]))

    in_patients, in_controls = (beta(2, one) - beta(0, one) for one in ("patients", "controls"))
    truths = {
        ("low", "beta", "difference"): beta(1) - beta(0),
        ("high", "beta", "difference"): beta(2) - beta(0),
        ("high", "alpha", "difference"): 0,
        ("high in patients", "beta", "interaction"): in_patients - in_controls,
    }
    return fitted(reversals(), rows, seed, by=["group"]), truths


def adjusted(people, rng, seed):
    """Patients are older, and α rises with age. The group itself changes only β."""
    is_patient = np.arange(people) % 2
    ages = rng.normal(35 + 10 * is_patient, 9)
    rows = []
    for number, (patient, age) in enumerate(zip(is_patient, ages, strict=True)):
        z = person(rng) + np.array([0.03 * (age - ages.mean()), -0.3 * (patient - 0.5)])
        group, site = ["controls", "patients"][patient], "abc"[number % 3]
        rows.append({"group": group, "age": float(age), "site": site, "values": values(z)})
    truths = {
        ("patients", "alpha", "difference"): 0,
        ("patients", "beta", "difference"): math.exp(BETA - 0.15) - math.exp(BETA + 0.15),
        ("age", "alpha", "slope"): 0.03 * ages.std(ddof=1),
    }
    return fitted(reversals(), rows, seed, by=["group", "age", "site"]), truths


def contrast(people, rng, seed):
    """People have two learning rates, which are correlated by 0.75."""
    experiment = reversals("two-rates")
    first, second = (one.name for one in experiment.parameters if one.name.startswith("alpha"))
    rows = []
    for _ in range(people):
        shared, log_beta = person(rng)
        rates = ndtr(rng.normal([shared + 0.2, shared - 0.2], 0.29))
        rows.append({"values": {first: rates[0], second: rates[1], "beta": math.exp(log_beta)}})
    expression = f"{first} - {second}"
    truths = {("all", expression, "contrast"): ndtr(ALPHA + 0.2) - ndtr(ALPHA - 0.2)}
    return fitted(experiment, rows, seed, contrasts=[expression]), truths


DESIGNS = {paired: (8, 60), ageing: (20,), doses: (20,), adjusted: (12, 60), contrast: (10, 60)}

if __name__ == "__main__":
    studies = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for design, sizes in DESIGNS.items():
        for people in sizes if design.__name__ in (sys.argv[2:] or [design.__name__]) else ():
            covered, found, began = Counter(), Counter(), time.process_time()
            for seed in range(studies):
                fit, truths = design(people, np.random.default_rng([seed, people]), seed)
                for (group, name, kind), truth in truths.items():
                    term = fit.term(name, kind, group)
                    covered[group, name, kind] += term.low <= truth <= term.high
                    found[group, name, kind] += not term.low <= 0 <= term.high
            print(f"{design.__name__}, {people} people, {time.process_time() - began:.0f} s:")
            for key, count in covered.items():
                print(f"  {' '.join(key)}: covered {count}, excluded 0 {found[key]}", flush=True)
