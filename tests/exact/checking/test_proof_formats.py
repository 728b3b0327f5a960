"""A proof in a format other than DRAT is named as such, and never mistaken for one."""

import pytest

from e2exact import solve_problem
from support.solving import flawed_problem


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["p.lrat", "p.FRAT.xz"])
def test_a_proof_is_not_written_under_another_formats_name(cli, name):
    assert cli("band", "cas-437", "--top", 1, "--proof", name).refused("DRAT", ".drat")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("FRAT", b"o 1 1 2 0\no 2 -1 0\n"),
        ("FRAT", b"o\x02\x02\x04\0o\x04\x03\0"),
        ("RUP", b"%RUPD32 12 30" + b" " * 243 + b"\n1 2 0\n0\n"),
        ("LRAT", b"c a remark\n31 1 -2 0 4 5 6 0\n"),
        ("LRAT", b"30 d 4 5 0\n31 0 4 6 0\n"),
        ("LRAT", b"a\x3e\x02\0\x08\x0a\0d\x08\0"),
    ],
)
def test_a_proof_in_another_format_is_named_and_not_called_false(cli, tmp_path, name, text):
    solve_problem(flawed_problem()).save("r.json")
    (tmp_path / "proof").write_bytes(text)
    assert cli("verify", "r.json", "--proof", "proof").refused(name, "DRAT")
