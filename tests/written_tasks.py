"""Task files of awkward shapes, for the tests of screens and charts."""

TEN_ARMS = '''
format = 1
title = "Ten arms"
actions = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
rewards = [-300, 300]
start = "means = normal(table(0, 10), 100)"
trial = """
act()
reward = normal(means[action], noise)
"""
[settings]
trials = 60
noise = 20
'''

TWELVE_CUES = '''
format = 1
title = "Twelve cues"
actions = ["左のボタン", "a very long name for the right button", "[b]mid"]
rewards = [-10, 10]
learner = "cue-q-learning"
trial = """
cue = deal(12)
fresh = t % 30 == 0
stake = uniform(1, 10)
act()
ok = action == cue % 3
reward = stake if ok else -stake
"""
[settings]
trials = 60
[shows]
cue = ["apple", "pear", "桃の花", "a rather long label", "e", "f", "g", "h", "i", "j", "k", "l"]
fresh = "a restart"
stake = "what is at stake"
[measures]
accuracy = { value = "ok", by = ["cue"] }
pay = { value = "reward * 1000", by = ["ok", "stake > 5"] }
curve = { value = "ok", by = ["t // 6", "cue % 2"] }
never = { value = "1", when = "t < 0" }
'''

# Trial 0 offers A and C, trial 1 forces B, trial 2 is a probe, and so on. Only A pays.
OFFERS = '''
format = 1
title = "Offers"
actions = ["A", "B", "C"]
rewards = [0, 1]
offers = "[left, right]"
trial = """
left = 1 if t % 3 == 1 else 0
right = 1 if t % 3 == 1 else 2
probe = t % 3 == 2
act()
reward = prize * (action == 0)
"""
[settings]
trials = 60
prize = { default = 1, range = [0, 1], step = 0.25, help = "what A pays." }
[shows]
left = ["A", "B", "C"]
right = ["A", "B", "C"]
probe = "a trial with no feedback"
[measures]
took_a = { value = "action == 0", when = "left != right" }
'''

TASK_FILES = {"ten.toml": TEN_ARMS, "twelve.toml": TWELVE_CUES, "offers.toml": OFFERS}
