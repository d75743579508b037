"""How each task looks as a game."""

from reward_lab.tui.course.games.views import bandit, daw, set_size, two_step

GAMES = {
    "two-step": two_step.GAME,
    "daw": daw.GAME,
    "set-size": set_size.GAME,
    "bandit": bandit.GAME,
}
