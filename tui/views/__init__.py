"""How each model looks. A model's view is the module here that has its name."""

import importlib

from reward_lab.engine.model import Model
from reward_lab.tui.views.view import ModelView


def view_of(model: Model) -> ModelView:
    view: ModelView = importlib.import_module(f"{__name__}.{model.name.replace('-', '_')}").VIEW
    return view
