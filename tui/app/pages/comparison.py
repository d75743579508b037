"""The table that compares variants, for `fit` and for the Fit page."""

from collections.abc import Sequence

from reward_lab.charts.text import Lines, dim, number
from reward_lab.engine.inference.comparison import TOO_CLOSE, Standing, best_first, verdict
from reward_lab.engine.inference.predictive import FEWEST_PEOPLE
from reward_lab.tui.app.drawing.text import table, wrapped

PREDICTIVE_KEY = (
    "Log predictive is how well a variant predicts each person from the other people's parameters."
)
EVIDENCE_KEY = (
    f"With fewer than {FEWEST_PEOPLE} people the evidence leads. It is the likelihood averaged "
    "over the priors, so it judges the priors as well as the equations."
)
COUNTS_KEY = (
    "A person counts for a variant that makes their choices 3 times as likely as any other does. "
    "Share is of the population, and P(most) is the probability that this share is the largest."
)


def comparison_lines(standings: Sequence[Standing], width: int) -> Lines:
    """Return the verdict, the table of the leading score, and a fainter table of the others."""
    lines = wrapped(verdict(standings), width, "bold")
    if not standings:
        return lines
    ranked = best_first(standings)
    if people_compared(standings) == 1:
        return lines + _one_person(ranked)
    key = PREDICTIVE_KEY if ranked[0].is_by_prediction else EVIDENCE_KEY
    return [
        *lines,
        *_leading_score(ranked),
        *wrapped(f"{key} {COUNTS_KEY}", width, "dim"),
        [],
        *([dim(span.text) for span in spans] for spans in _other_scores(ranked)),
    ]


def people_compared(standings: Sequence[Standing]) -> int:
    """Everyone whom all the variants fitted has exactly one best variant by AIC."""
    return sum(standing.best_by_aic for standing in standings)


def _leading_score(ranked: Sequence[Standing]) -> Lines:
    rows = []
    for standing in ranked:
        total = standing.leading
        rows.append(
            [
                standing.variant,
                number(total.score, 1),
                "best" if standing is ranked[0] else f"{total.behind:.1f} ± {total.error:.1f}",
                str(total.wins),
                f"{standing.share:.0%}",
                number(standing.exceedance, 2),
            ]
        )
    rows.append([TOO_CLOSE, "", "", str(ranked[0].leading.too_close), "", ""])
    header = ["variant", ranked[0].score_name, "behind ± SE", "people", "share", "P(most)"]
    return table(header, rows)


def _other_scores(ranked: Sequence[Standing]) -> Lines:
    people = people_compared(ranked)
    header = ["mean per person", "log evidence", "AIC", "BIC", "best by AIC", "best by BIC"]
    rows = [
        [
            standing.variant,
            number(standing.log_evidence / people, 1),
            number(standing.aic, 1),
            number(standing.bic, 1),
            str(standing.best_by_aic),
            str(standing.best_by_bic),
        ]
        for standing in ranked
    ]
    return table(header, rows)


def _one_person(ranked: Sequence[Standing]) -> Lines:
    rows = [
        [
            standing.variant,
            number(standing.log_evidence, 1),
            "best" if standing is ranked[0] else number(standing.delta_log_evidence, 1),
            number(standing.aic, 1),
            number(standing.bic, 1),
        ]
        for standing in ranked
    ]
    return table(["variant", "log evidence", "behind", "AIC", "BIC"], rows)
