"""Reading trial tables, and saying how they were read."""
