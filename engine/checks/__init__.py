"""Checks of whether a setting, a rule or a data file is sound."""
