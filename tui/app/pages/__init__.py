"""The lab's numbered pages. Where a command shows the same result, it uses the same drawing."""
