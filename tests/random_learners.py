"""This module writes random learners, which between them use every part of the language."""

from typing import NamedTuple


class TaskNames(NamedTuple):
    settings: dict
    row_index: str  # what can index a row of M
    before: list[str]  # the names that are known before choose
    after: list[str]


TASKS = {
    "two-step": TaskNames({"trials": 25}, "s1", ["s1", "stimuli_first"], ["s2", "position"]),
    "daw": TaskNames({"trials": 25}, "stimuli_first", ["stimuli_first"], ["s2", "action2"]),
    "bandit-drift": TaskNames({"trials": 25, "low": -1, "high": 2}, "1", ["midpoint"], ["high"]),
    "set-size": TaskNames(
        {"set_sizes": [3, 5], "repeats": 1, "presentations": 3},
        row_index="stimulus",
        before=["stimulus", "set_size"],
        after=[],
    ),
}

# In these forms, $N is a number, $R a row, $T a test, $I an index into a row, $J an index of one
# of M's rows, and $O an operator.
NUMBERS = [
    *("($N $O $N)", "($N $O $N)", "($N / (1.5 + abs($N)))", "-$N", "logistic($N) ** $N"),
    *("($N) ** 2", "exp(min($N, 1))", "log(1 + abs($N))", "sqrt(abs($N))", "max($N, $N)"),
    *("sum($R)", "mean($R)", "min($R)", "max($R)", "mean(M)", "max(M)", "sum(M * $R)"),
    *("($N if $T else $N)", "($T)", "($R + 0)[$I]", "[$N, $N][$I > 0]"),
    *("(($N + 0.1234) // 0.5772)", "(($N + 0.1234) % -0.693)", "(($I - 3) // 2)", "(($I - 3) % 2)"),
    *("sign($N - 0.2718)", "normal_cdf($N)", "($R @ $R)", "sum(sum(M, axis=1))", "max($R, axis=0)"),
]
ROWS = [
    *("($R $O $R)", "($N $O $R)", "($R $O $N)", "softmax($R)", "logistic($R)", "abs($R)"),
    *("min($R, $N)", "table($N, actions)", "($R if $T else $R)", "(not options == $I)"),
    *("($R if options != $I else $N)", "(options > 0 and $R)", "(0 < options <= $I or $R)"),
    *("(outer($R, $R) @ $R)", "($R @ identity(actions))", "mean(M, axis=0)", "min(M, axis=0)"),
    *("($R + 0)[(options + $I) % actions]", "V[options > $I]", "M[$J, actions - 1 - options]"),
]
# The thresholds are odd, so that no rounding error decides a test.
SIMPLE_TESTS = ["$N > 0.3141", "$N <= 0.5772", "$I == $I", "-0.271 < $N < 0.693"]
JOINED_TESTS = ["not $T", "($T) and ($T)", "($T) or ($T)"]
UPDATES = [
    *("x = logistic($N)", "V = 2 * logistic($R)", "V[$I] += a * (logistic($N) - V[$I]) / 2"),
    *("M[$J, $I] = logistic($N)", "M[$J] = softmax($R)", "M[$J] = b", "M *= 0.9", "V /= 1.2"),
    *("M += c * (logistic($R) - M)", "V -= 0.3 * V[$I]", "V = M[$J]"),
]
SOFTMAX, MIXTURE = "choose(softmax($R))", "choose(a / actions + (1 - a) * softmax($R))"
CHOICES = [SOFTMAX, MIXTURE, f"if $T:\n    {SOFTMAX}\nelse:\n    {MIXTURE}"]

# These overflow, underflow or fail. z starts as 2.
EXTREME_UPDATES = [
    *("z = z * z", "z = z ** z", "z *= 10 ** 200", "z = 1 / 0", "z = 2 ** -z", "z = z - 2 * z * z"),
    *("z = ((a > 0) + (b > 0)) * z * z", "z = max(2, 3) ** -1 / (z - z)", "z = (0.5 - x) ** 0.5"),
    *(
        "z = V[action - 1]",
        "V[last - 1] = a",
        "z = V[last / 2]",
        "z = M[$J, last + 1]",
        "z = V[z * z]",
    ),
    *("z = log(1 - z)", "z = sum(V / z if V > 0.3141 else 0)", "z = exp(z * z)"),
]
EXTREME_CHOICES = [
    *("choose(softmax(V / min(z, 4)))", "choose(softmax(z * V))", "choose(softmax(900 * V) * 1)"),
    *("p = softmax(2000 * V)\nchoose(p)", "choose(softmax(V + (z if options == 1 else 0)))"),
    *("choose(V / sum(V))", "choose(1.0001 * softmax(V) if x > 0.8 else softmax(V))"),
]


class LearnerWriter:
    """A writer of random learners. V is a row, M a table, x a number, and `last` an index."""

    def __init__(self, rng, scenario, is_extreme, task=None):
        self.rng, self.scenario, self.is_extreme = rng, scenario, is_extreme
        self.task = task or TASKS[scenario]
        self.numbers, self.rows = ["x", "a", "b", "c", *self.task.before], ["V", "options"]
        self.indices = ["0", "1", "last", "(a > 0.5)", "(x > 0.2137)"]

    def one_of(self, forms, depth):
        parts = {
            "N": lambda: self.number(depth - 1),
            "R": lambda: self.row(depth - 1),
            "T": lambda: self.test(depth - 1),
            "I": lambda: self.rng.choice(self.indices),
            "J": lambda: self.task.row_index,
            "O": lambda: self.rng.choice(["+", "-", "*"]),
        }
        first, *rest = self.rng.choice(forms).split("$")
        return first + "".join(parts[piece[0]]() + piece[1:] for piece in rest)

    def number(self, depth):
        simple = [*self.numbers, "0.37", "2", "V[$I]", "M[$J, $I]", "M[$J][$I]"]
        return self.one_of(NUMBERS if depth > 0 else simple, depth)

    def row(self, depth):
        return self.one_of(ROWS if depth > 0 else [*self.rows, "M[$J]", "(options == $I)"], depth)

    def test(self, depth):
        return self.one_of(SIMPLE_TESTS + JOINED_TESTS if depth > 0 else SIMPLE_TESTS, depth)

    def update(self):
        return self.one_of(UPDATES, depth=3)

    def line(self):
        match self.rng.choice(["update", "update", "update", "if", "new number", "new row"]):
            case "if":
                rest = self.rng.choice(["", f"\nelse:\n    {self.update()}"])
                form = f"if $T:\n    {self.update()}\nelif $T:\n    {self.update()}{rest}"
                return self.one_of([form], depth=2)
            case "new number":
                name = f"n{len(self.numbers)}"
                text = self.one_of([f"{name} = $N"], depth=2)
                self.numbers.append(name)
                return text
            case "new row":
                name = f"r{len(self.rows)}"
                forms = [f"{name} = $R\n{name}[$I] += $N", f"{name} = V\nV[$I] = c"]
                text = self.one_of(forms, depth=2)
                self.rows.append(name)
                return text
        return self.update()

    def choice(self):
        return self.one_of(EXTREME_CHOICES if self.is_extreme else CHOICES, depth=3)

    def start(self):
        rows = "set_size" if self.scenario == "set-size" else "2"
        return (
            f"V = b * options\nM = table(c, {rows}, actions)\nx = a\nz = 2\nlast = 0\nV[1] += 0.4"
        )

    def trial(self):
        lines = [*(self.line() for _ in range(self.rng.integers(3))), self.choice()]
        self.indices += ["action"] * 4
        if self.scenario == "daw":
            lines += [self.line(), self.choice()]
        self.numbers += ["reward", "reward", *self.task.after]
        lines += [self.line() for _ in range(self.rng.integers(1, 5))]
        if self.is_extreme:
            lines.append(self.one_of(EXTREME_UPDATES, depth=1))
        return "\n".join([*lines, "V[action] += b * (reward - V[action])", "last = action"])


class TimedLearnerWriter(LearnerWriter):
    """A writer of conditioning learners for three cues. `trace` and `y` last for one trial."""

    def __init__(self, rng):
        super().__init__(rng, "conditioning", False, TaskNames({}, "(x > 0.2137)", [], []))
        self.numbers += ["reward", "steps / 20"]
        self.rows += ["cues", "cues"]

    def start(self):
        constants = "actions = cue_count\noptions = [0, 1, 2]\nw = table(0.1, cue_count, steps)"
        return f"{constants}\n{super().start()}"

    def trial(self):
        lines = [self.line() for _ in range(self.rng.integers(3))]
        self.numbers.append("y")
        return "\n".join([*lines, "trace = table(0, cue_count, steps)", "y = 0.1 * reward"])

    def step(self):
        self.numbers += ["time / 9", "sum(w * moments)", "sum(trace) / 9", "w[1, time]"]
        self.rows += ["sum(w * moments, axis=1)", "(trace @ w[0])"]
        self.indices.append("(time % 3)")
        lines = [self.line() for _ in range(self.rng.integers(1, 4))]
        lines.append(self.one_of(["prediction = $N\ny = logistic($N)"], depth=2))
        learning = "trace = b * trace + moments", "w += c * (y - w) * trace / 9"
        return "\n".join([*lines, *learning, "last = cues[1]"])
