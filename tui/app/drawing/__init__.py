"""This package draws pictures in a terminal, as lines of styled spans, for the app and commands.

`picture` shares out the room. `plot` and `bars` draw one chart each, on a `grid` of cells.
`canvas` is a chart's plotting area, and `raster` turns its curves into characters with plotext.
`look` turns the names of styles into this terminal's colours.
"""
