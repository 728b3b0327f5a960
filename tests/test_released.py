"""A failure here breaks users' programs. Mend the code: no line ever leaves `released.txt`."""

from support.surface import RELEASED, surface


def test_all_that_was_released_still_works():
    released, now = set(RELEASED.read_text().splitlines()), surface()
    assert len(released) > 1000
    assert sorted(line for line in released - now if not line.startswith("required ")) == []
    demands = [line.split() for line in now - released if line.startswith("required ")]
    assert [words for words in demands if f"callable {words[1]}" in released] == []
