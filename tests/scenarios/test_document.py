"""A TOML file that would exhaust the parser is refused, and a large honest one is read."""

import pytest
from support import write

from reward_lab.engine import InputError
from reward_lab.scenarios.document import read_document

TOO_LARGE = {
    "dotted key": ("a." * 25_000 + "a = 1", "line 2: has a key of more than 15"),
    "quoted key": ("x = {" + '"a b" . ' * 25_000 + "a = 1}", "line 2: has a key of more than 15"),
    "header": ("[" + "1." * 25_000 + "a]", "line 2: has a key of more than 15"),
    "hex": ("seed = 0x" + "f" * 5000, "line 2: has a number too long"),
    "decimal": ("seed = " + "9" * 400, "line 2: has a number too long"),
    "tables": ("".join(f"[t{n}.b.c.d.e.f]\n" for n in range(60_000)), "more than 300,000"),
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_what_would_exhaust_the_parser_is_refused(kind):
    text, message = TOO_LARGE[kind]
    with pytest.raises(InputError, match=message):
        read_document(write("big.toml", f"format = 1\n{text}\n"))


def test_a_long_list_is_not_taken_for_many_keys():
    top = read_document(write("long.toml", f"format = 1\nr = [{'0.5,' * 310_000}]\n"))
    assert len(top.content["r"]) == 310_000


@pytest.mark.parametrize(
    "text",
    ['model = "two-step"\n[data]\nfiles = ["a\\u0000.csv"]', '[[steps]]\nscenario = "a\\u0000"'],
)
def test_a_path_with_a_null_gets_a_message(cli, text):
    status, _, err = cli("check", write("null.toml", f"format = 1\n{text}\n"))
    assert (status, "null.toml, line" in err, "u0000" in err) == (2, True, True)
