"""Group means of the 79 people of Collins & Frank (2012), from AnneCollins/WMH (MIT licence)."""

# By set size: accuracy at the nine presentations that every block has, then earlier choices of the
# same and of the other wrong action.
_ACCURACY = {
    2: (0.351, 0.667, 0.940, 0.970, 0.970, 0.981, 0.984, 0.974, 0.975),
    3: (0.385, 0.667, 0.876, 0.922, 0.953, 0.962, 0.965, 0.977, 0.964),
    4: (0.311, 0.579, 0.760, 0.848, 0.904, 0.907, 0.938, 0.948, 0.959),
    5: (0.324, 0.575, 0.659, 0.763, 0.816, 0.852, 0.890, 0.913, 0.924),
    6: (0.377, 0.547, 0.590, 0.700, 0.756, 0.810, 0.842, 0.869, 0.891),
}
_ERRORS = {
    2: (0.204, 0.856),
    3: (0.382, 0.815),
    4: (0.697, 0.960),
    5: (1.002, 1.155),
    6: (1.297, 1.255),
}

MEANS = {
    f"accuracy_{size}_{presentation}": accuracy
    for size, curve in _ACCURACY.items()
    for presentation, accuracy in enumerate(curve, 1)
} | {
    f"{error}_error_{size}": count
    for size, counts in _ERRORS.items()
    for error, count in zip(("same", "other"), counts, strict=True)
}
