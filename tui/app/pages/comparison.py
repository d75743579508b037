"""Variants side by side, led by the evidence."""

from collections.abc import Sequence

from reward_lab.charts.text import Lines, dim, number
from reward_lab.engine.inference.comparison import TOO_CLOSE, Standing, verdict
from reward_lab.tui.app.drawing.text import table, wrapped

KEY = (
    "Evidence is the likelihood averaged over the priors. A person counts only for a variant that "
    "wins by ln 3. Share is of the population, and P(most) the protected exceedance probability."
)


def comparison_lines(standings: Sequence[Standing], width: int) -> Lines:
    lines = wrapped(verdict(standings), width, "bold")
    if not standings:
        return lines
    ranked = sorted(standings, key=lambda standing: standing.delta_log_evidence)
    people, too_close = sum(s.best_by_aic for s in ranked), ranked[0].too_close
    if people == 1:
        return lines + _one_person(ranked)
    rows = [
        [
            s.variant,
            number(s.log_evidence, 1),
            f"{s.delta_log_evidence:.1f} ± {s.delta_se:.1f}" if place else "best",
            str(s.best_by_evidence),
            f"{s.share:.0%}",
            number(s.exceedance, 2),
        ]
        for place, s in enumerate(ranked)
    ]
    rows.append([TOO_CLOSE, "", "", str(too_close), "", ""])
    lines += table(["variant", "log evidence", "behind ± SE", "people", "share", "P(most)"], rows)
    criteria = [[s.variant, *(number(x, 1) for x in s[-6:-2]), *map(str, s[-2:])] for s in ranked]
    header = ["mean per person", "AIC", "BIC", "ΔAIC", "ΔBIC", "best by AIC", "best by BIC"]
    faint = [[dim(span.text) for span in spans] for spans in table(header, criteria)]
    return [*lines, *wrapped(KEY, width, "dim"), [], *faint]


def _one_person(ranked: Sequence[Standing]) -> Lines:
    rows = [
        [
            s.variant,
            number(s.log_evidence, 1),
            number(s.delta_log_evidence, 1) if place else "best",
            *(number(x, 1) for x in (s.aic, s.bic)),
        ]
        for place, s in enumerate(ranked)
    ]
    return table(["variant", "log evidence", "behind", "AIC", "BIC"], rows)
