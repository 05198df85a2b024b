import pytest

from roadseg.data.tables.ids import image_ids
from roadseg.data.tables.run_length import table_edges
from roadseg.data.tables.submission import read_table
from roadseg.errors import InputError
from roadseg.roads.submissions.patches import patch_grids

CLEAN = "id,prediction\n007_0_0,1\n007_0_16,0\n007_16_0,1\n007_16_16,1\n"
FORMS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "capitals": CLEAN.replace("id,prediction", "Id,Prediction"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(";1\n", ";1,0\n"),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "title row": "Roads, second try\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "booleans": CLEAN.replace(",1", ",TRUE").replace(",0", ",False"),
    "index, shuffled": ",prediction,id\n0,1.0,007_16_16\n1,0.0,007_0_16\n2,1.0,007_0_0\n3,1.0,007_16_0",
}
FAULTS = {
    "no header": (CLEAN.partition("\n")[2], "no header row"),
    "empty": ("", "no header row"),
    "cut off": (CLEAN.removesuffix("007_16_16,1\n"), "007_16_16. It may be cut off"),
    "no value": (CLEAN[:-2], "007_16_16 has ''"),
    "no values": (CLEAN.replace(",1\n", ",\n").replace(",0\n", ",\n"), "007_0_0 has ''"),
    "probability": (CLEAN.replace(",0", ",0.3"), "007_0_16 has '0.3'"),
    "repeated": (CLEAN + "007_0_0,0\n", "several rows for 007_0_0"),
    "not a patch": (CLEAN + "007_5_0,0\n", "'007_5_0' is not a patch id"),
    "far patch": (CLEAN + "007_999999984_999999984,0\n", "lacks"),
    "no id": (CLEAN + ",1\n", "a value but no id"),
    "extra cell": (CLEAN + "007_32_0,1,0\n", "more cells"),
    "open quote": (CLEAN + '"007', "not valid CSV"),
    "two predictions": ("id,prediction,label\n007_0_0,1,0\n", "several columns"),
}


def table(tmp_path, text, encoding="utf-8"):
    (tmp_path / "s.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "s.csv")


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_result(tmp_path, form):
    assert patch_grids(table(tmp_path, FORMS[form]))["007"].tolist() == [[True, True], [False, True]]


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_named(tmp_path, fault):
    text, message = FAULTS[fault]
    with pytest.raises(InputError, match=message):
        patch_grids(table(tmp_path, text))


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="not UTF-8"):
        table(tmp_path, CLEAN, "utf-16")


def test_runs_are_told_by_their_values_and_joined_by_image(tmp_path):
    found = table(tmp_path, "Id,Prediction\na.jpg,1 3\na.jpg,4 2 9 1\nb,\nc,\n")
    assert found.kind == "run-length"
    assert {k: v.tolist() for k, v in table_edges(found).items()} == {"a": [0, 5, 8, 9], "b": [], "c": []}


@pytest.mark.parametrize("runs", ["1 2 3", "0 4", "1 -2", "1.5 2", "1 " + "9" * 30])
def test_bad_runs_are_named(tmp_path, runs):
    with pytest.raises(InputError, match="runs of a "):
        table_edges(table(tmp_path, f"ImageId,EncodedPixels\na,{runs}\n"))


@pytest.mark.parametrize("line", ["```", "# by Ana", "test_"])
def test_a_stray_line_is_not_an_image_without_road(tmp_path, line):
    with pytest.raises(InputError, match=f"'{line}' has fewer cells"):
        table(tmp_path, f"```csv\nImageId,EncodedPixels\na,1 3\n{line}\n")


def test_ids_come_from_the_final_number_or_the_name():
    names = ["z_0002", "north", "test_1000", "v2_test_10"]
    assert list(image_ids(names).items()) == [
        ("002", "z_0002"),
        ("010", "v2_test_10"),
        ("1000", "test_1000"),
        ("north", "north"),
    ]
    with pytest.raises(InputError, match=r"a_1 and b_01 \(id 001\)"):
        image_ids(["a_1", "b_01"])


def test_a_column_of_paths_does_not_replace_the_id(tmp_path):
    assert table(tmp_path, "id,path,EncodedPixels\na,b/c.png,1 5\n").ids == ["a"]
