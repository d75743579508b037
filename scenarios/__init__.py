"""What users keep in files: scenarios, lessons and played games."""
