"""Inference from choices: estimates for people and groups, model comparison and recovery."""
