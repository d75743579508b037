"""What the views of the two two-step tasks share."""

from collections.abc import Callable

from reward_lab.engine.numerics import Array, Record
from reward_lab.engine.parameters import Values
from reward_lab.engine.runs import Run
from reward_lab.tui.drawing.chart import Curve, axis, dotted, limits_of, plot
from reward_lab.tui.drawing.grid import GUTTER
from reward_lab.tui.drawing.text import Lines, Span, bold, brief, dim, factor, line, number
from reward_lab.tui.views.view import Scene, Stage, stage, zoomed

STATE_STYLES = ("purple", "yellow")


def stacked_charts(
    scene: Scene,
    size: tuple[int, int],
    key: str,
    learned: Callable[[Run, int], Array],
    truth: Callable[[Run, int], Array],
) -> Lines:
    """Each state's learned value against the truth, then the first choice's probability."""
    window, (width, height) = zoomed(scene), size
    x, limits = scene.run.rows["trial"][window].astype(float), scene.limits(window)
    heights = [(height - 2 + extra) // 3 for extra in (2, 1, 0)]

    def curves(values: Callable[[Run], Array], style: str) -> list[Curve]:
        pinned = (
            [dotted(x, values(scene.pinned)[window], style="", dots=width)] if scene.pinned else []
        )
        return [*pinned, Curve(x, values(scene.run)[window], style)]

    lines = [line(" " * GUTTER, dim(key))]
    for state, style in enumerate(STATE_STYLES):
        shown = [Curve(x, truth(scene.run, state)[window], "dim", joined=False)]
        shown += curves(lambda run, state=state: learned(run, state), style)  # type: ignore[misc]
        name, y_limits = (
            Span(f"Q2({state})", f"{style} bold"),
            limits_of(shown, scene.run.data.scale),
        )
        lines += plot(
            shown, (width, heights[state]), scene.pen, limits, y_limits, scene.cursor, name
        )
    shown = curves(lambda run: run.columns()["policy_1"], "blue")
    name = Span("P(1)", "blue bold")
    lines += plot(shown, (width, heights[2]), scene.pen, limits, (0, 1), scene.cursor, name)
    return [*lines, axis(limits, width, "trial", whole=True)]


def value_row(
    term: Record, values: Values, action: int, bonuses: dict[str, str]
) -> list[str | Span]:
    w = values["mb_weight"]
    parts: list[str | Span] = [
        f"Q({action}) = {brief(w)}×{factor(number(term[f'mb_value_{action}']))}",
        dim(" MB"),
        f" + {brief(1 - w)}×{factor(number(term[f'mf_value_{action}']))}",
        dim(" MF"),
    ]
    for name, symbol in bonuses.items():
        parts += [f" + {factor(brief(term[f'{name}_{action}']))}", dim(f" {symbol}")]
    return [*parts, bold(f" = {number(term[f'value_{action}'])}")]


def policy_sum(term: Record, values: Values) -> list[str | Span]:
    gap = f"{number(term['value_1'])} − {factor(number(term['value_0']))}"
    result = Span(f" = {number(term['policy_1'])}", "blue bold")
    return [f"P(1) = σ({brief(values['inv_temperature'])}×({gap}))", result]


def learning(
    first_stage: int,
    row: Record,
    term: Record,
    values: Values,
    q2: float,
    after: tuple[float, float],
) -> list[Stage]:
    """The errors and the update. `q2` is the value reached, and `after` the new MF and Q2."""
    mf, reached = number(term[f"mf_value_{row['action']}"]), number(q2)
    d1, d2 = number(term["stage1_prediction_error"]), number(term["stage2_prediction_error"])
    alpha, trace = brief(values["learning_rate"]), brief(values["eligibility_trace"])
    return [
        stage(
            f"{first_stage} errors",
            [
                *(f"δ1 = {reached} − {factor(mf)}", bold(f" = {d1}")),
                *(f"   δ2 = {brief(row['reward'])} − {factor(reached)}", bold(f" = {d2}")),
            ],
        ),
        stage(
            f"{first_stage + 1} update",
            [
                dim("MF + αδ1 + λαδ2 = "),
                f"{mf} + {alpha}×{factor(d1)} + {trace}×{alpha}×{factor(d2)}",
                bold(f" = {number(after[0])}"),
            ],
            [
                dim("Q2 + αδ2        = "),
                f"{reached} + {alpha}×{factor(d2)}",
                Span(f" = {number(after[1])}", f"{STATE_STYLES[row['s2']]} bold"),
            ],
        ),
    ]


def path(heavy: str, light: str, taken: bool) -> Span:
    """A piece of the map: heavy where the trial went."""
    return Span(heavy, "accent bold") if taken else dim(light)
