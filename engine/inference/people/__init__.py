"""Fitting people one at a time, and judging how far the result can be trusted."""
