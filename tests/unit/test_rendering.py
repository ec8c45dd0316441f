import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoe.text import in_plain_sight
from zoe_notifier.markdown import Styled, render
from zoe_notifier.parts import entities, split, utf16_length


def marked(markdown):
    text, spans = render(markdown)
    return text, [(span.type, text[span.start : span.end]) for span in spans]


@pytest.mark.parametrize(
    "text",
    [
        "List<int> and <div>a block</div>",
        "<div>\nalone\n</div>",
        "2*3*4 and a || b || c",
        "__init__.py, snake_case_name and src/*/x/*/y",
        "from $5 to $10, ~3 or ~4 days",
        r"C:\*.txt &amp; \(x\)",
        "3. three\n7. seven",
        "[ref]: https://example.org",
        "an unclosed * and ` and [",
        "```",
    ],
)
def test_plain_text_stays_as_it_is(text):
    assert marked(text) == (text, [])


@pytest.mark.parametrize(
    ("markdown", "text", "spans"),
    [
        ("**é *b*** ~~c~~", "é b c", [("bold", "é b"), ("italic", "b"), ("strikethrough", "c")]),
        ("# Title\n\n- a\n- b", "Title\n\n• a\n• b", [("bold", "Title")]),
        ("```py\nx = 1\n```\nafter", "x = 1\nafter", [("pre", "x = 1")]),
        ("```\nnever closed", "never closed", [("pre", "never closed")]),
        ("> |a|\n> |-|\n> |1|", "> |a|\n> |-|\n> |1|", []),
        ("[bank](https://evil.example)", "bank (https://evil.example)", []),
        (
            "|a|b|\n|-|-|\n|one|2|",
            "a   | b\n--- | -\none | 2",
            [("pre", "a   | b\n--- | -\none | 2")],
        ),
    ],
)
def test_markdown_becomes_entities(markdown, text, spans):
    assert marked(markdown) == (text, spans)


PIECES = [
    *"*_`~#|<>[]()-\\&é😀xy1 ",
    "\n",
    "\n\n",
    "\r\n",
    "**",
    "```",
    "](u)",
    "|-|\n",
    "> ",
    "- ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.integers(4, 40))
def test_no_letter_is_lost_and_each_part_is_valid(markdown, longest):
    styled = render(markdown)
    parts = split(styled, longest)
    languages = "".join(span.language for span in styled.spans)
    for letter in "é😀xy1<&":
        assert (styled.text + languages).count(letter) == markdown.count(letter)
    assert "".join("".join(part.text.split()) for part in parts) == "".join(styled.text.split())
    for part in parts:
        assert part.text.strip()
        assert utf16_length(part.text) <= longest
        for entity in entities(part):
            assert 0 <= entity["offset"] < entity["offset"] + entity["length"] <= longest


def test_no_part_has_more_entities_than_telegram_shows():
    parts = split(render("**a** " * 400))
    assert max(len(part.spans) for part in parts) <= 100
    assert sum(len(part.spans) for part in parts) == 400


def test_a_joined_emoji_is_not_cut():
    family = "👨‍👩‍👧"
    assert {part.text.replace(family, "") for part in split(Styled(family * 1000))} == {""}


def test_a_card_hides_nothing_and_spoils_no_emoji():
    smuggled = "".join(chr(0xE0000 + ord(letter)) for letter in "pin")
    assert in_plain_sight(f"Hi{smuggled}\u200b") == r"Hi\U000e0070\U000e0069\U000e006e\u200b"
    flag = "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in "gbsct\x7f")
    needed = f"👨\u200d👩 ❤\ufe0f\u200d🔥 {flag}"
    assert in_plain_sight(needed) == needed
