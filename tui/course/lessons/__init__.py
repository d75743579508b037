"""A lesson on screen: the student's place and progress, the words, and the marks on the charts."""
