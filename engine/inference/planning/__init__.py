"""This package finds a study's power: its chance of finding a difference that is really there.

Fitting many simulated studies would take an hour. So `sample` simulates one large study, `scores`
finds what each of its people tells a group fit, and `power` scales that to any number of people.
`plan` does this for each design, and puts the result into words.
"""
