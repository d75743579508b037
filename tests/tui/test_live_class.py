"""A live class: what passes, who gets in, what each screen shows, and what outlasts a drop."""

import asyncio
import os
import re
import shutil
import socket
import sys
import sysconfig
import tempfile
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

import pytest
from driving import ARROWS, Terminal, running
from scripted_students import (
    FIRST_ACCOUNT,
    ScriptedStudent,
    as_account,
    framed,
    secret_of,
    socket_of,
)
from support import LAUNCH, ROOT, frame, python_for, write

from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.lessons.lesson import CommonMistake, LessonQuestion
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.loading import load
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.design import design_of
from reward_lab.tui.course.lessons.progress import Attempt
from reward_lab.tui.course.lessons.proving import filled
from reward_lab.tui.course.live import documents, pictures
from reward_lab.tui.course.live.address import account_name
from reward_lab.tui.course.live.attendance import Attendance
from reward_lab.tui.course.live.client import ClassClient, knock
from reward_lab.tui.course.live.hosting import Host
from reward_lab.tui.course.live.lecturer import LecturerApp
from reward_lab.tui.course.live.meeting import meeting_on
from reward_lab.tui.course.live.opening import opening_screen
from reward_lab.tui.course.live.record import Answer, HandedInGame, checked_games
from reward_lab.tui.course.live.stage import Stage
from reward_lab.tui.course.live.student import StudentApp, WaitingScreen

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a live class needs Linux")
OWN = ROOT / "tests/scenarios/released/lesson-1.toml"
RULE = 'format = 1\ntask = "rules"\nstart = "x = 0"\ntrial = "x += rate * (reward - x)"\n'


@asynccontextmanager
async def hosted(subject="test"):
    """Serve a class with no lecturer's screen."""
    host = Host(meeting_on(subject)[0])
    serving = asyncio.create_task(host.server.serve())
    try:
        yield host
    finally:
        serving.cancel()
        await asyncio.wait([serving])


def scripted(host, secret=None):
    return ScriptedStudent(host.server.name, secret or host.server.code.secret)


def waited(student, kind, **facts):
    return asyncio.to_thread(student.until, kind, **facts)


# What passes.


def test_a_lesson_travels_with_all_that_its_files_hold_and_with_no_path(tmp_path):
    shutil.copy(ROOT / "scenarios/tasks/builtin/go-no-go.toml", write("mine/task.toml", ""))
    write("mine/rule.toml", RULE + "[parameters]\nrate = 0.25")
    write("mine/coin.toml", 'format = 1\ntask = "task.toml"\ntrial = "choose([0.5, 0.5])"')
    write("mine/world.toml", 'format = 1\nmodel = "task.toml"\nlearner = "coin.toml"')
    steps = """
        [[steps]]
        scenario = "step"
        Learner = ["rl", "rule.toml"]
        pinned = { learner = "rule.toml" }
        [[steps]]
        scenario = "world.toml"
        beside = [{ label = "other", scenario = "world.toml" }]
    """
    lesson = load_lesson(str(write("mine/lesson.toml", f"format = 1\n{steps}")))
    text = documents.lesson_text(lesson)
    shutil.rmtree("mine")
    assert ".toml" not in text
    assert str(tmp_path) not in text
    first, second = documents.received_lesson(text, "lesson.toml").steps
    assert first.scenario.experiment.values["rule.rate"] == 0.25
    assert first.scenario.view.pins[0].learners[0].trial == "x += rate * (reward - x)"
    assert second.scenario.experiment.learner.trial == "choose([0.5, 0.5])"
    assert second.beside[0][1].task.definition.trial == load("go-no-go").task.definition.trial


@pytest.mark.parametrize("name", ["dopamine", "what-fails", "cliff", "go-no-go"])
def test_time_steps_effects_mazes_and_written_tasks_arrive_whole(name):
    lesson = load_lesson(name)
    assert documents.received_lesson(documents.lesson_text(lesson), name) == lesson
    scenario = lesson.steps[-1].scenario
    assert documents.received_scenario(documents.scenario_text(scenario)) == scenario


@pytest.mark.parametrize(
    "step",
    [
        'scenario = "{scenario}"',
        'scenario = "step"\nlearner = "{rule}"',
        'scenario = "step"\npinned = {{ learner = "{rule}" }}',
        'scenario = "step"\nlearner = "{builtins}/../../../../../../../../../..{rule}"',
        'scenario = {{ model = "{task}" }}',
        'scenario = {{ model = "two-step", data = {{ files = ["{rule}"] }} }}',
        'scenario = "step"\ntext = "{{at(rl, scenario=\'{scenario}\')}}"',
        'scenario = "step"\ntext = "{{at(x, learner=\'{rule}\')}}"',
    ],
)
def test_a_received_lesson_opens_no_file(step, tmp_path):
    files = {
        "rule": write(tmp_path / "rule.toml", RULE + "[parameters]\nrate = 0.25"),
        "scenario": write(tmp_path / "scenario.toml", 'format = 1\nmodel = "rules"'),
        "task": shutil.copy(ROOT / "scenarios/tasks/builtin/go-no-go.toml", tmp_path),
        "builtins": builtin_lessons()["surprise"].parent,
    }
    text = f"format = 1\n[[steps]]\n{step.format(**files)}"
    with pytest.raises(InputError, match=r"a built-in|nobody's data"):
        filled(documents.received_lesson(text, "lesson.toml").steps[0])


def test_the_lecturers_data_stay_with_them():
    scenario = load("two-step").with_files(["patients.csv"]).with_source(participant="ana")
    assert not re.search("patients|ana", documents.scenario_text(scenario))


# Who gets in.


async def test_guesses_are_slowed_and_nothing_is_sent_without_the_code(monkeypatch):
    async with hosted() as host:
        host.open_lesson(load_lesson(str(OWN)))
        code = host.server.code
        assert code.secret not in Path("/proc/self/net/unix").read_text()
        clock = [0.0]
        monkeypatch.setattr("reward_lab.tui.course.live.server.monotonic", lambda: clock[0])
        for wait in 1, 2, 4:
            with scripted(host, "wrong") as guesser:
                assert (await waited(guesser, "refused"))["why"] == "code"
                assert not await asyncio.to_thread(guesser.receive)
                assert list(guesser.latest) == ["refused"]
            with pytest.raises(InputError, match=f"Wait for {wait} second"):  # even the right one
                await asyncio.to_thread(knock, code)
            clock[0] += wait
        with scripted(host) as student:
            assert "Does it rise?" in (await waited(student, "lesson"))["text"]


@pytest.mark.parametrize(
    "nonsense",
    [
        b"\xff" * 8,
        b"\0\0\0\2\0\0\0\0[]",
        framed("pickle"),
        framed("answer", result="right", value=float("nan")),
        framed("played", game="../x"),
        framed("sketch", curves={"a": {"x": [0.0, 1.0], "y": [0.0]}}),
        framed("sketch", curves={"a": {"x": [0.0] * 500, "y": [0.0] * 500}}),
        framed("sketch", curves={"a": {"x": [0.0], "y": [float("nan")]}}),
    ],
    ids=range(8),
)
async def test_a_garbled_student_is_dropped_and_a_stuck_one_holds_nobody_up(nonsense):
    async with hosted() as host:
        with scripted(host) as stuck, scripted(host) as garbled, scripted(host) as good:
            await waited(good, "welcome")
            garbled.socket.sendall(nonsense)
            while await asyncio.to_thread(garbled.receive):
                pass
            for step in range(4):  # far more than a socket holds
                host.server.publish("stage", framed("stage", "x" * 500_000, step=step))
                await waited(good, "stage", step=step)
            await waited(stuck, "stage", step=3)
            assert len(stuck.heard) < 1_100_000  # it was sent the first and the last


def test_the_commands_refuse_clearly(cli, monkeypatch):
    def complaint(line):
        status, _, err = cli(line)
        assert status == 2
        return " ".join(err.split())

    assert "Did you mean 'surprise'?" in complaint("teach suprise")
    assert "Add --scenario" in complaint("teach blocking --set alpha=0.2")
    assert "Remove --game" in complaint("teach surprise --game")
    assert "--step is for a lesson" in complaint("teach blocking --scenario --step 2")
    assert "name a folder" in complaint("teach surprise -o class.csv")
    assert "looks like ada-k7m2-p9xq" in complaint("join 1234")
    assert "has no account 'no-such-one'" in complaint("join no-such-one-k7m2-p9xq")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "needs Linux" in complaint("teach surprise")
    assert "needs Linux" in complaint("join ada-k7m2-p9xq")


# What the screens show.


def test_the_spread_counts_first_answers_and_joins_those_with_one_mistake():
    mistake = CommonMistake("0.4", "You added the reward.")
    question = LessonQuestion("What is x?", "", answer="0.36", mistakes=(mistake,))
    tries = {1: [0.36], 2: [0.4, 0.36], 3: [0.395], 4: [0.4], 5: [2], 6: [None, 0.36]}
    answers = {
        account: [Answer("", Attempt("right"), value) for value in values]  # whatever they claim
        for account, values in tries.items()
    }

    def text(names):
        lines = pictures.spread_lines(question, answers, names, 80)
        return "\n".join("".join(span.text for span in spans) for spans in lines)

    bars = re.findall(r"([\d.]+) +[█▒]+ (\d) +(\d+)%", text(None))
    assert bars == [("0.36", "1", "20"), ("0.4", "3", "60"), ("2", "1", "20")]
    assert "The commonest mistake, by 3 students: 0.4\n You added the reward." in text(None)
    assert "1 student asked to see the answer" in text(None)
    assert "bo, cy, di" in text(dict(enumerate(["", "al", "bo", "cy", "di", "ed", "flo"])))


async def test_a_student_follows_breaks_away_and_follows_again():
    def show(alpha, **stage):
        host.show(Stage(**stage), load("bandit").with_values({"alpha": alpha}))

    async with hosted() as host:
        show(0.31)
        connection, _ = await asyncio.to_thread(knock, host.server.code)
        attendance = Attendance(ClassClient(host.server.code, connection))
        async with running(WaitingScreen, make_app=partial(StudentApp, attendance)) as user:
            await user.until("0.31")
            await user.press("?")  # reading the help is not breaking away
            show(0.42, editing=True)
            await user.until(lambda: attendance.stage.editing)
            await user.press("q")
            await user.until("Q[action] += alpha * delta")
            assert (user.values["alpha"], "Following" in user.text) == (0.42, True)
            await user.press("right")
            own = user.values["alpha"]
            show(0.77)
            await user.until(lambda: not attendance.stage.editing)
            assert (user.values["alpha"], "On your own" in user.text) == (own, True)
            await user.press("F")
            assert (user.values["alpha"], "Following" in user.text) == (0.77, True)
            host.show(Stage(design=1), load("trace-delay"))
            await user.until(lambda: user.state.experiment.design_index == 1)
            host.server.publish("stage", framed("stage", 'format = 1\nmodel = "/etc/x.toml"'))
            await user.until("cannot be shown")
            host.end()
            await user.until("The class has ended")


async def test_the_next_step_fetches_a_student_who_looks_around_and_takes_no_stray_answer():
    async with hosted() as host:
        lesson = host.open_lesson(load_lesson("surprise"))
        host.show(Stage(lesson, 1), None)
        connection, _ = await asyncio.to_thread(knock, host.server.code)
        attendance = Attendance(ClassClient(host.server.code, connection))
        async with running(WaitingScreen, make_app=partial(StudentApp, attendance)) as user:
            await user.until("Step 2 of")
            await user.press("n")
            await user.until("Looking around")
            host.show(Stage(lesson, 2), None)
            await user.until("Type a number")
            await user.press("0 .")
            host.show(Stage(lesson, 3), None)
            await user.until(lambda: user.app.screen.session.index == 3)
            await user.press("3 6 enter")
            assert user.app.screen.session.record.attempts == {}


def finished_game(design, player, trials=None):
    game = Game(design.scenario, player, Path(f"{player}-{trials}.csv"), trials or design.trials)
    while not game.finished:
        game.move(game.done % 3 % 2)
    return game.text


async def test_a_players_dot_appears_and_the_class_is_saved_with_it(cli):
    host, player = Host(meeting_on("bandit")[0]), account_name(os.geteuid())
    first = partial(opening_screen, host, load("bandit"), None, None, "")
    async with running(first, make_app=partial(LecturerApp, host)) as user:
        with scripted(host) as student:
            await user.until("1 student has joined")
            await user.press("enter right")
            moved = f"alpha = {user.values['alpha']}\n"
            while moved not in (await waited(student, "stage"))["text"]:
                await asyncio.to_thread(student.receive)
            await user.press("G")
            await user.type("12")
            game = await waited(student, "game")
            await waited(student, "stage", game=game["id"])
            assert "0 of 1 finished" in user.text
            text = finished_game(documents.received_game(game["text"]), player)
            student.send("played", text, id="g", game=game["id"])
            await user.until("Each dot is a student")
            assert "1 of 1 finished" in user.text
            assert f"{player} ┤" not in user.text
            await user.press("w")
            await user.until(f"{player} ┤")
            await user.press("s")
            await user.type("saved")
            await user.press("enter")
            await waited(student, "stage", game="")
    [file] = Path("saved").iterdir()
    assert file.read_text() == text
    assert not file.stat().st_mode & 0o077
    assert "Bandit task: 1 player" in cli("class saved")[1]


def test_a_game_counts_only_if_it_is_the_classes_and_the_senders():
    design = documents.game_text(design_of(load("go-no-go"), 8))
    play = partial(finished_game, documents.received_game(design))
    texts = {"own": play("ana"), "bo's": play("bo"), "short": play("ana", 4), "junk": "a,b\n1"}
    checked = checked_games({key: HandedInGame(x, design, "ana") for key, x in texts.items()})
    assert [key for key, game in checked.items() if game] == ["own"]


# Separate accounts.

LECTURER, ANA, BO, SQUATTER = range(FIRST_ACCOUNT, FIRST_ACCOUNT + 4)


@pytest.fixture
def log_in():
    """Return a function that runs a command in a terminal, as an account with a home of its own."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as other accounts")
    with tempfile.TemporaryDirectory() as name, ExitStack() as terminals:
        root, python = Path(name), python_for(LECTURER)
        root.chmod(0o755)
        for part in "api", "engine", "scenarios", "charts", "tui":
            shutil.copytree(ROOT / part, root / "reward_lab" / part)

        def run(account, *words, size=(80, 24)):
            home = root / str(account)
            home.mkdir(0o700, exist_ok=True)
            os.chown(home, account, account)
            env = {"PYTHONPATH": f"{root}:{sysconfig.get_path('purelib')}", "HOME": str(home)}
            env |= {"XDG_STATE_HOME": None, "XDG_CACHE_HOME": None}
            if account == LECTURER:
                shutil.copy(OWN, home / "mine.toml")
            command = [python, "-S", "-c", LAUNCH, *words]
            who = {"user": account, "group": account, "extra_groups": []}
            return terminals.enter_context(Terminal(command, size, env, cwd=home, **who))

        yield root, run


def test_a_class_of_separate_accounts_loses_no_answer_when_the_lecturer_drops(log_in, cli):
    root, run = log_in
    number, choice, _ = (exercise.key for exercise in load_lesson(str(OWN)).exercises)
    lecturer = run(LECTURER, "teach", "mine.toml", "-o", "answers", size=(100, 30))
    lecturer.until("0 students have joined")
    code = re.search(rf"reward-lab join ({LECTURER}-\S+)", lecturer.text)[1]
    ana = run(ANA, "join", code)  # who cannot read the lecturer's file
    ana.until("What is it now")
    assert code[-4:] not in Path(f"/proc/{ana.process.pid}/cmdline").read_text()

    lecturer.send("\r")
    lecturer.until("0 of 1 answered")
    ana.send("0\r")
    lecturer.until("1 of 1 answered")
    with ScriptedStudent(socket_of(LECTURER, code), secret_of(code), BO) as bo:
        bo.until("stage")
        bo.answer(number, 0.25, "right")
        lecturer.until("2 of 2 answered")
        bo.until("kept")
        assert bo.latest["stage"]["answered"] == 0
        assert "commonest" not in lecturer.text
        lecturer.send("\r")
        lecturer.until("The commonest mistake, by 1 student: 0 .*\n Only half-way")
        assert str(ANA) not in lecturer.text
        bo.until("stage", answered=2, right=1)
        assert set(bo.latest) == {"welcome", "lesson", "stage", "kept"}
        assert str(ANA).encode() not in bo.heard
        lecturer.send("w")
        lecturer.until(str(ANA))
        lecturer.send("\r\r")
        ana.until("Does it rise")

    # While the lecturer is gone, another account takes their socket's name, and Ana answers.
    name = socket_of(LECTURER, code)
    lecturer.process.kill()
    ana.until("Waiting for the lecturer")
    with socket.socket(socket.AF_UNIX) as squatter:
        as_account(SQUATTER, lambda: (squatter.bind(f"\0{name}"), squatter.listen()))
        ana.send("2")
        ana.until("Correct: No")
        with squatter.accept()[0] as visitor:
            assert visitor.recv(100) == b""
        lecturer = run(LECTURER, "teach", "mine.toml", "-o", "answers")
        lecturer.until(f"{code} +1 joined")
    lecturer.send("\r")
    lecturer.until("1 of 1 answered")

    lecturer.send("cj")
    ana.until("Goal")
    lecturer.send("j")  # the lecturer's solution is not Ana's
    ana.until("Solved for you")
    lecturer.until("0 of 1 met the goal")
    ana.send("r" + ARROWS["right"] + ">" * 5)
    lecturer.until("1 of 1 met the goal")
    lecturer.send("\r")
    lecturer.until("at the goal now: 1")
    lecturer.send("\rq\r")
    assert lecturer.status() == 0
    ana.until("The class has ended")

    rows = frame(cli(f"class {root}/{LECTURER}/answers --names --format csv")[1])
    questions = rows[rows.section == "question"]
    assert sorted(zip(questions["count"], questions.out_of, strict=True)) == [(1, 1), (1, 2)]
    progress = (root / str(ANA) / ".local/state/reward-lab/progress-2.jsonl").read_text()
    assert f'"exercise": "{choice}", "attempt": ["right"' in progress


async def test_a_student_who_quit_while_the_lecturer_was_gone_delivers_on_their_return():
    lesson = load_lesson(str(OWN))

    async def joined(host):
        connection, _ = await asyncio.to_thread(knock, host.server.code)
        return ClassClient(host.server.code, connection), connection

    async with hosted() as host:
        facts = {"lesson": host.open_lesson(lesson), "exercise": lesson.exercises[0].key}
        client, connection = await joined(host)
    client.hand_in("answer", result="wrong", value=0, **facts)
    connection.close()
    assert "does not have 1 answer" in Attendance(client).parting_words()
    for _ in range(2):  # it is sent each time, and counts once
        async with hosted() as host:
            client, _ = await joined(host)
            attending = asyncio.create_task(client.run(lambda message: None))
            async with asyncio.timeout(60):
                while client.undelivered:
                    await asyncio.sleep(0.01)
            attending.cancel()
            [answers] = host.answers(facts["lesson"], lesson.exercises[0]).values()
            assert [answer.value for answer in answers] == [0]


async def test_a_class_that_was_cut_off_long_ago_is_saved_and_not_resumed():
    async with hosted() as host:
        host.open_lesson(load_lesson(str(OWN)))
        with scripted(host) as student:
            await waited(student, "welcome")
    os.utime(host.meeting.folder / "bookmark", (0, 0))
    meeting, [note] = meeting_on("test")
    assert meeting.bookmark.code != host.server.code
    assert "Saved 1 report" in note
    assert len(list((host.meeting.folder / "answers").iterdir())) == 1
