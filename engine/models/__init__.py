"""The registry. A new model is one package here and one entry below."""

from reward_lab.engine.errors import unknown
from reward_lab.engine.model import Model
from reward_lab.engine.models import daw, rules, set_size, two_step

MODELS = {model.name: model for model in (rules.MODEL, two_step.MODEL, daw.MODEL, set_size.MODEL)}


def model_named(name: str) -> Model:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]
