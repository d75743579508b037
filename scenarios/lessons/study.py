from reward_lab.scenarios.lessons.lesson import SimulatedStudy as SimulatedStudy  # MOVED
from reward_lab.scenarios.lessons.lesson import StudyGroup as StudyGroup  # MOVED
from reward_lab.tui.course.lessons.study import Alone as Alone  # MOVED
from reward_lab.tui.course.lessons.study import Together as Together  # MOVED
from reward_lab.tui.course.lessons.study import alone as alone  # MOVED
from reward_lab.tui.course.lessons.study import contest as contest  # MOVED
from reward_lab.tui.course.lessons.study import together as together  # MOVED
