"""This package draws pictures in a terminal, as lines of styled spans, for the app and commands.

`picture` shares out the room. `plot`, `bars` and `heat` draw one chart each. They choose `scales`,
and plotext draws the `frame` and the data, through `raster`. The cursor and marks (`canvas`) and
the words (`labels`) go on top. `look` turns the names of styles into this terminal's colours.
"""
