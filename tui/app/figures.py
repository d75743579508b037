"""Figures for the app, made in the worker so that the app itself never loads matplotlib."""

from reward_lab.charts.picture import Picture


def figure_bytes(picture: Picture, format: str, title: str) -> bytes:
    from reward_lab.charts.figure import render

    return render(picture, format, title)
