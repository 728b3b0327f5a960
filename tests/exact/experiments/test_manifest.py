import hashlib

import pytest

from e2exact import InputError
from e2exact.experiments.manifest import ManifestRow, check_formula, read_manifest, write_manifest

HEADER = "file,family,grade,expected"
BY_HAND = [ManifestRow("a.cnf", "mine", 1, "sat"), ManifestRow("b c.cnf", "mine", 2, "unsat")]


def read(folder, text):
    (folder / "manifest.csv").write_bytes(text.encode())
    return read_manifest(folder)


def test_what_is_written_is_read_back(tmp_path):
    whole = ManifestRow('a,"b".cnf', "endgame", 3, "unsat", "seam", 5, 6, 0, "f" * 64, "m", "r")
    write_manifest(tmp_path, [whole, *BY_HAND])
    assert read_manifest(tmp_path) == [whole, *BY_HAND]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\na.cnf,mine,1,sat\nb c.cnf,mine,2.0,unsat",
        "\ufeffFile;Family;Grade;Expected\r\na.cnf;mine;1;SAT\r\n;;;\r\nb c.cnf;mine;2;UNSAT\r\n",
        '\nexpected, grade, family, file, note\nsat, 1, mine, "a.cnf"\nunsat, 2, mine, b c.cnf, x',
    ],
)
def test_a_manifest_by_hand_needs_four_columns(tmp_path, text):
    assert read(tmp_path, text) == BY_HAND


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "column file"),
        ("file,family,grade\na.cnf,mine,1", "column expected"),
        (HEADER, "lists no formula"),
        (f"{HEADER}\na.cnf,mine,1", "line 2: the column expected is empty"),
        (f"{HEADER}\na.cnf,mine,1,maybe", "line 2: the expected answer is 'maybe'"),
        (f"{HEADER}\na.cnf,mine,hard,sat", "line 2: the column grade has 'hard'"),
        (f"{HEADER}\na.cnf,mine,0,sat", "line 2: the grade is 0"),
        (f"{HEADER}\na.cnf,mine,1,sat,unsat", "line 2: it has more cells"),
        (f"{HEADER}\na\0.cnf,mine,1,sat", "line 2: it holds a null"),
        (f"{HEADER}\na.cnf,mine,1,sat\na.cnf,mine,1,unsat", "line 3: a.cnf is listed twice"),
        (f"{HEADER},sha256\na.cnf,mine,1,sat,abc", "no SHA-256"),
        (f"{HEADER},format_version\na.cnf,mine,1,sat,2", "upgrade e2exact"),
    ],
)
def test_a_damaged_manifest_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


def test_a_folder_without_a_manifest_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot read the manifest"):
        read_manifest(tmp_path)


def test_a_formula_must_be_there_and_unchanged(tmp_path):
    text = b"p cnf 1 1\n1 0\n"
    row = ManifestRow("a.cnf", "mine", 1, "sat", sha256=hashlib.sha256(text).hexdigest())
    with pytest.raises(InputError, match="no file"):
        check_formula(tmp_path, row)
    (tmp_path / "a.cnf").write_bytes(text)
    check_formula(tmp_path, row)
    (tmp_path / "a.cnf").write_bytes(text + b"-1 0\n")
    with pytest.raises(InputError, match="checksum"):
        check_formula(tmp_path, row)
