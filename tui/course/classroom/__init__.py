"""This package reads the reports and games that a class handed in, and sums them up."""
