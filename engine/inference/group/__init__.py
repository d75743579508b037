"""A group of people, fitted together: the hierarchical posterior."""
