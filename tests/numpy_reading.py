"""This module runs equations straight from their text with NumPy. It shares no engine code."""

import ast
import math
import operator

import numpy as np

SIGNS = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.Pow: operator.pow},
    **{ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.MatMult: operator.matmul},
    **{ast.Lt: operator.lt, ast.Gt: operator.gt, ast.LtE: operator.le, ast.GtE: operator.ge},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne},
}
FUNCTIONS = {
    **{name: getattr(np, name) for name in ("exp", "log", "sqrt", "abs", "sum", "mean")},
    "sign": np.sign,
    "outer": np.outer,
    "identity": lambda size: np.identity(int(size)),
    "normal_cdf": np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2),
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "softmax": lambda x: np.exp(x - x.max()) / np.exp(x - x.max()).sum(),
    "min": lambda *x, axis=None: np.minimum(*x) if len(x) == 2 else x[0].min(axis),
    "max": lambda *x, axis=None: np.maximum(*x) if len(x) == 2 else x[0].max(axis),
    "table": lambda value, *sizes: np.full([int(size) for size in sizes], value),
}


def value(node, names):
    def of(part):
        return value(part, names)

    match node:
        case ast.Constant():
            result = node.value
        case ast.Name():
            result = names[node.id]
        case ast.List():
            result = [of(item) for item in node.elts]
        case ast.BinOp():
            result = SIGNS[type(node.op)](of(node.left), of(node.right))
        case ast.UnaryOp():
            result = of(node.operand) == 0 if isinstance(node.op, ast.Not) else -of(node.operand)
        case ast.Compare():
            sides = [of(side) for side in (node.left, *node.comparators)]
            result = 1
            for op, left, right in zip(node.ops, sides, sides[1:], strict=False):
                result = result * SIGNS[type(op)](left, right)
        case ast.BoolOp():
            left, right = map(of, node.values)
            if isinstance(node.op, ast.And):
                result = np.where(left, right, left)
            else:
                result = np.where(left, left, right)
        case ast.IfExp():
            result = np.where(of(node.test), of(node.body), of(node.orelse))
        case ast.Subscript():
            result = of(node.value)[index(node, names)]
        case ast.Call() if node in names:  # a draw, which the caller has made a function of
            result = names[node](*map(of, node.args))
        case ast.Call():
            axis = {keyword.arg: int(of(keyword.value)) for keyword in node.keywords}
            result = FUNCTIONS[node.func.id](*map(of, node.args), **axis)
    return np.array(result, float)


def index(node, names):
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return tuple(value(part, names).astype(int) for part in parts)


def run(statements, names, policies):
    for node in statements:
        if isinstance(node, ast.If):
            run(node.body if value(node.test, names) else node.orelse, names, policies)
        elif isinstance(node, ast.Expr):
            policies.append(value(node.value.args[0], names))
        else:
            is_plain = isinstance(node, ast.Assign)
            target = node.targets[0] if is_plain else node.target
            new = value(node.value if is_plain else ast.BinOp(target, node.op, node.value), names)
            if isinstance(target, ast.Name):
                names[target.id] = new
            else:
                names[target.value.id][index(target, names)] = new


def read(start, trial, given, rows):
    """Return, for each row, what is remembered after it and each choice's probabilities."""
    start, trial, results = ast.parse(start).body, ast.parse(trial).body, []
    for number, row in enumerate(rows):
        known = given | {name: row[name] for name in row.dtype.names}
        if number == 0 or row["fresh"]:
            names = dict(known)
            run(start, names, [])
            remembered = {name: x for name, x in names.items() if name not in known}
        policies = []
        if not row["missed"]:
            names = known | {name: x.copy() for name, x in remembered.items()}
            run(trial, names, policies)
            if not known.get("probe"):
                remembered = {name: names[name] for name in remembered}
        results.append((remembered, policies))
    return results


def time_steps(periods, cues, longest, duration, gap):
    """Yield `cues` and `moments` on each step of a trial, and whether it is the reward's step."""
    end = 2 + longest * duration
    steps, onsets, was_on = end + gap + 4, {}, ""
    for time in range(steps):
        periods_left = (end - 1 - time) // duration
        on = periods[-1 - periods_left] if 0 <= periods_left < len(periods) else ""
        onsets |= {cue: time for cue in on if cue not in was_on}
        moments, was_on = np.zeros((len(cues), steps)), on
        for cue, onset in onsets.items():
            moments[cues.index(cue), time - onset] = 1
        yield np.array([float(cue in on) for cue in cues]), moments, time == end + gap


class Frozen(dict):
    """The names on a probe, where a line cannot change those that are remembered."""

    remembered = ()

    def __setitem__(self, name, new):
        if name not in self.remembered:
            super().__setitem__(name, new)

    def __getitem__(self, name):
        found = super().__getitem__(name)
        return found.copy() if name in self.remembered else found


def read_in_time(texts, given, trials, duration, gap):
    """Return every name after each step of each trial. A trial is (periods, reward or None)."""
    start, trial, step = (ast.parse(text.replace("lambda", "lam")).body for text in texts)
    cues = sorted({cue for periods, _ in trials for cue in "".join(periods)})
    longest = max(len(periods) for periods, _ in trials)
    known = given | {"cue_count": len(cues), "steps": 6 + longest * duration + gap}
    names, results = dict(known), []
    run(start, names, [])
    remembered = names.keys() - known.keys()
    for periods, reward in trials:
        names = Frozen(known | {name: names[name].copy() for name in remembered})
        names.remembered = remembered if reward is None else ()
        names["cues"] = np.array([float(cue in "".join(periods)) for cue in cues])
        names["reward"] = reward or 0
        run(trial, names, [])
        results.append([])
        for time, (on, moments, pays) in enumerate(
            time_steps(periods, cues, longest, duration, gap)
        ):
            names.update(time=time, cues=on, moments=moments, reward=pays * (reward or 0))
            run(step, names, [])
            results[-1].append({name: np.copy(found) for name, found in names.items()})
    return results
