import pytest

from aioverlay.answering.blocks import blocks


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("**Note**: 2**10 is 1024, and 2**3 is 8.", [("paragraph", "Note: 2**10 is 1024, and 2**3 is 8.")]),
        ("Item | Price\n--- | ---\nTea | 2", [("row", "Item: Tea; Price: 2")]),
        ("| | |\n|-|-|\n| Tea | 2 |\n| Bun | 3 |", [("row", "Tea; 2"), ("row", "Bun; 3")]),
        ("| Item |\n|-|\n| Tea | 2 |", [("row", "Item: Tea | 2")]),
        ("````\n```\n# code\n```\n````", [("code", "```\n# code\n```")]),
        ("3. Stir.\n4. Bake.\n   - gently", [("item", "3. Stir."), ("item", "4. Bake."), ("item", "- gently")]),
        ("## Built ##\n\n1868.", [("heading", "## Built"), ("paragraph", "1868.")]),
        ("    Indented <b>prose</b>\n=====", [("paragraph", "Indented <b>prose</b>")]),
    ],
)
def test_blocks(markdown, expected):
    assert list(blocks(markdown)) == expected


def test_what_follows_a_deep_list_is_kept():
    thread = "".join(f"{'  ' * depth}- reply {depth}\n" for depth in range(40))
    assert list(blocks(f"{thread}\nThe end."))[-2:] == [("item", "- reply 39"), ("paragraph", "The end.")]
