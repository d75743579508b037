"""One name and one colour for each thing, in the games and the charts alike."""

PLANETS, PLANET_STYLES = ("Purple", "Yellow"), ("purple", "yellow")  # by state
PORTS = ("Port A", "Port B")  # by start
SHIPS, SHIP_STYLES = ("COMET", "FALCON"), ("blue", "orange")  # by action
PORT_SHIPS = (SHIPS, ("OTTER", "ZEPHYR"))  # by start and action
MINES = (("CAVE", "CRATER"), ("DUNE", "RIDGE"))  # by state and second action

WORDS = """
APPLE BADGER CANDLE DRUM EAGLE FERN GLOVE HARP IGLOO JACKET KETTLE LEMON MAPLE NEEDLE OYSTER PIANO
QUILT ROBOT SADDLE TIGER UMBRELLA VIOLIN WAGON YACHT ZEBRA ANCHOR BRIDGE CASTLE DAISY ENGINE
FOREST GARLIC HELMET ISLAND JUNGLE KAYAK LADDER MAGNET NUTMEG ORCHID PEPPER RABBIT SPIDER TUNNEL
WALNUT
""".split()  # noqa: SIM905
