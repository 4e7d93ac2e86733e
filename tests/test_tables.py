import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcprobe.errors import InputError
from pcprobe.tables import booleans, files, labels, limits, numbers, read_table

CLEAN = "group,is_right,score\nleft,1,0.25\nright,0,-1.5\nleft,1,1200\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(content, name="table.csv"):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path)

    return read


SAVED_OTHERWISE = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title with commas": "Study 2, day 1, final\n\n" + CLEAN.replace(",", ";").replace(".", ","),
    "padded notes": "Study 2,,\nExported,today,\n,,\n" + CLEAN,
    "notes as wide as the table": "Exported,today,by me\n\n" + CLEAN,
    "comments": "# made by hand\n" + CLEAN + "# the end\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "header spelling": CLEAN.replace("group,is_right,score", " GROUP ,Is Right,Score"),
    "spaces": CLEAN.replace(",", ", "),
    "spaces before quotes": '"group", "is_right", "score"\n"left", "1", "0.25"\nright,0,-1.5\nleft,1,1200',
    "words": "group,is_right,score\nleft,TRUE,.25\nright,False,−1.5\nLEFT,yes,1.2e3\n",
    "quoted decimal commas": 'group,is_right,score\nleft,"1,0","0,25"\nright,0,"-1,5"\nleft,1,1200\n',
    "comma thousands": CLEAN.replace("1200", '"1,200.0"'),
    "point thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200,0"),
    "space thousands": CLEAN.replace("1200", "1\u202f200"),
    "numpy": "# " + CLEAN.replace(",1,", ",1.000000e+00,").replace(",0,", ",0.000,"),
    "separator ends rows": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "unnamed index": ",group,is_right,score\n0,left,1,0.25\n1,right,0,-1.5\n2,left,1,1200\n",
    "r row names": '"group","is_right","score"\n"1","left",1,0.25\n"2","right",0,-1.5\n"5","left",1,1200\n',
    "r row names unquoted": "group\tis_right\tscore\na\tleft\t1\t0.25\nb\tright\t0\t-1.5\nc\tleft\t1\t1200\n",
    "r defaults": '"group" "is_right" "score"\n"1" "left" TRUE 0.25\n"2" "right" FALSE -1.5\n'
    '"3" "left" TRUE 1200',
    "twins": "group,is_right,score,group,Score,,\nleft,1,.25,left,.25,,\nright,0,-1.5,right,-1.5,,\n"
    "left,1,1200,left,1200,,\n",
    "separators in text": 'group,is_right,score,note\nleft,1,.25,a;b\nright,0,-1.5,"c;\nd"\nleft,1,1200,e;f',
}


@pytest.mark.parametrize("text", SAVED_OTHERWISE.values(), ids=SAVED_OTHERWISE)
def test_every_way_of_saving_gives_the_same_values(read, text):
    assert_clean(read(text))


def assert_clean(table):
    assert labels(table, "group").tolist() == ["left", "right", "left"]
    assert booleans(table, "is_right").tolist() == [True, False, True]
    assert numbers(table, "score").tolist() == [0.25, -1.5, 1200]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from([",.", ";,"]))
def test_floats_round_trip_exactly(read, values, marks):
    frame = pd.DataFrame({"name": "x", "value": values})
    assert numbers(read(frame.to_csv(sep=marks[0], decimal=marks[1])), "value").tolist() == values


def test_percentages_and_decimal_commas_that_look_like_thousands(read):
    table = read("a;b\n57%;1,234\n0,7 %;2,500\n")
    assert numbers(table, "a").tolist() == [0.57, 0.007]
    assert numbers(table, "b").tolist() == [1.234, 2.5]


def test_notes_above_two_columns(read):
    assert numbers(read("Author,Ada\nRun,3\n\nright,score\n1,0.5\n0,0.25\n"), "score").tolist() == [0.5, 0.25]


def test_labels_keep_what_tells_them_apart(read):
    table = read("seed,key\n6.0,a\n6,A\n06,none\n6.5,a\n")
    assert labels(table, "seed").tolist() == ["6", "6", "06", "6.5"]
    assert labels(table, "key").tolist() == ["a", "A", "none", "a"]


def test_thousands_are_not_taken_for_decimals_in_labels(read):
    table = read('size,ok\n10,1.000\n"10,000",0.000\n')
    assert labels(table, "size").tolist() == ["10", "10,000"]
    assert booleans(table, "ok").tolist() == [True, False]


def test_an_exact_name_wins(read):
    assert numbers(read("p,P\n1,2\n"), "P").tolist() == [2]


@pytest.mark.parametrize(
    ("text", "fetch", "message"),
    [
        ("a,b\n1,2\n", numbers, "no column 'x'; the columns are 'a', 'b'"),
        ("x,x\n1,2\n", numbers, "more than one column"),
        ("Title\n\na,x\n1,2\n\n \n3,\n", numbers, "'x', line 7: the empty cell is a missing value"),
        ('a,x\n"two\nlines",2\nb,high\n', numbers, "'x', line 4: 'high' is not a finite number"),
        ("a,x\n1,NaN\n1,NA\n", numbers, r"line 2: 'NaN' is a missing value.*1 more"),
        ("a,x\n1,2\n\nNA,NA\n3,4\n", numbers, "line 4: 'NA' is a missing"),
        ("a,x\n1,inf\n", numbers, "'inf' is not a finite"),
        ('a,x\n1,900\n1,"1,234"\n', numbers, "line 3: '1,234' could have a decimal mark or a thousands"),
        ("a;x\n0.5;900\n0.5;1,234\n", numbers, "line 3: '1,234' could have"),
        ("a;x\n0,5;900\n0,5;1.234\n", numbers, "line 3: '1.234' could have"),
        ("a;x\n1;0,5\n1;0.7\n1;0,2\n", numbers, "line 3: '0.7'.*mixes commas and points"),
        ("a,x\n1,50%\n1,0.5\n", numbers, "line 3: '0.5' has no % sign"),
        ("a,x\n1,1\n1,2\n", booleans, "line 3: '2' is not 1 or 0"),
        ("a,x\n1,left\n1,\n", labels, "line 3: the empty cell is a missing"),
        ("a,x\n1,2\n3\n4,5\n6,7\n", numbers, "line 3 does not have the header's 2 cells"),
        ("a,x\n1,0,5\n0,0,7\n", numbers, "line 2 does not have the header's 2 cells"),
        ("id,a,x\n1,1,0,5\n2,0,0,7\n", numbers, "line 2 does not have the header's 3 cells"),
        ("a\tx\n1\t2\t3\n1\t4\t5\n", numbers, "line 2 does not have the header's 2 cells"),
        ('x,a\n1,b\n2,"c\n3,d\n4,e\n', numbers, "quote on line 3 is never closed"),
        ('x,a\n1,"b\n2,c\n3,"d"\n4,e\n', numbers, "quote on line 2 is never closed"),
        ("who,x\nA,1\nA,2\n\nX,Who\n3,B\n4,B\n", numbers, "line 5: 'Who' is not a finite"),
        ("a,x\n", numbers, "no rows"),
        ("a,x\n\n,\n", numbers, "no rows"),
        ("", numbers, "empty"),
        (CLEAN.encode("utf-16"), numbers, "save it as CSV UTF-8"),
        (b"PAR1 cut short", numbers, "cannot read .*table.csv"),
    ],
)
def test_errors_name_the_cause(read, text, fetch, message):
    with pytest.raises(InputError, match=message):
        fetch(read(text), "x")


def test_a_file_of_several_blocks(read):
    table = read("x,note\n" + f"1,{'n' * 1000}\n" * 10_000 + "maybe,\n")
    assert numbers(table[:-1], "x").sum() == booleans(table[:-1], "x").sum() == 10_000
    with pytest.raises(InputError, match="line 10002: 'maybe'"):
        booleans(table, "x")


def test_parquet_keeps_its_types_and_its_index(read):
    frame = pd.DataFrame(
        {
            "group": pd.Categorical(["b", "a"]),
            "ok": [True, False],
            "p": np.float32([0.1, 0.2]),
            "gap": [1, None],
        },
        index=pd.Index([6, 9], name="seed"),
    )
    table = read(frame.to_parquet())
    assert labels(table, "group").tolist() == ["b", "a"]
    assert labels(table, "seed").tolist() == ["6", "9"]
    assert booleans(table, "ok").tolist() == [True, False]
    assert numbers(table, "p").tolist() == frame["p"].tolist()
    with pytest.raises(InputError, match="'gap', row 2: the empty cell"):
        numbers(table, "gap")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    for content in (CLEAN, pd.DataFrame({"logits": [[1, 2, 3]]}).to_parquet()):
        with pytest.raises(InputError, match="limit"):
            read(content)


ROWS = [("group", "is_right", "score"), ("left", True, 0.25), ("right", False, -1.5), ("left", 1, 1200)]
NESTED = [{"answers": [[-1.5, False]]}, {"answers": "none", "more": {"a": 1}}, {"more": {"a": "b"}}]
LINES = "".join(
    json.dumps(dict(zip(ROWS[0], row, strict=True)) | extra) + "\n"
    for row, extra in zip(ROWS[1:], NESTED, strict=True)
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", LINES),
        ("T.NDJSON", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("t.jsonl", LINES.replace("0.25", '"0.25"')),
        ("t.jsonl.gz", gzip.compress(LINES.encode())),
        ("t.csv.gz", gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode())),
        ("t.tsv.GZ", gzip.compress(SAVED_OTHERWISE["padded notes"].replace(",", "\t").encode())),
        ("text.xls", SAVED_OTHERWISE["tabs"]),
    ],
    ids=range(7),
)
def test_exports_give_the_same_values(read, name, content):
    assert_clean(read(content, name))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False), min_size=1))
def test_floats_in_json_lines_round_trip_exactly(read, values):
    table = read("\n".join(json.dumps({"created_at": each}) for each in values), "t.jsonl")
    assert numbers(table, "created_at").tolist() == values


def test_a_field_may_change_its_type_between_blocks_of_json_lines(read, monkeypatch):
    monkeypatch.setattr(files, "JSON_BLOCK", 1)
    assert_clean(read(LINES.replace("0.25", '"0.25"').replace("\n", "\n\n"), "t.jsonl"))


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pandas")  # About its own call to calamine.
def test_a_workbook_with_a_title_and_several_sheets(tmp_path):
    import openpyxl

    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for row in [(), ("Study 2;\nday 1",), (), *ROWS[:2], (), *ROWS[2:]]:
        book.active.append([None, *row])
    other = book.create_sheet("Day 2")
    book.save(path)
    assert_clean(read_table(path))
    with pytest.raises(InputError, match="'group', row 5: 'left'"):
        numbers(read_table(path), "group")

    for row in [("id", "x"), ("007", 0.1 + 0.7), ("NA", 1.234)]:
        other.append(row)
    book.save(path)
    with pytest.raises(InputError, match=r"sheets 'Sheet', 'Day 2'.*--sheet"):
        read_table(path)
    table = read_table(path, sheet="Day 2")
    assert (table["id"].tolist(), numbers(table, "x").tolist()) == (["007", "NA"], [0.1 + 0.7, 1.234])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"x": 1}\n{"x": 2', "one whole JSON object on each line"),
        ("t.jsonl", '{"x": 1}\n3\n', "one whole JSON object on each line"),
        ("t.jsonl", '{"x": 1}\n{}\n{"x": 2}', "record 2: the empty cell is a missing value"),
        ("t.jsonl", '{"x": {"y": 1}}', "not single values"),
        ("t.jsonl", "", "no rows"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-12], "not a whole gzip file"),
        ("t.xlsx", CLEAN, "does not open as an Excel workbook"),
        ("t.json", "[]", "name it .jsonl"),
    ],
    ids=range(8),
)
def test_damaged_exports_are_refused_whole(read, name, content, message):
    with pytest.raises(InputError, match=message):
        numbers(read(content, name), "x")


def test_the_size_limit_holds_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        read(gzip.compress(b"x\n" + b"1\n" * 1000), "t.csv.gz")


def test_repeated_names_do_not_make_each_lookup_compare_every_name(read, monkeypatch):
    names = [f"p_{i}" for i in range(50)]
    table = read(",".join(names) + ",,\n" + ",".join(map(str, range(50))) + ",,\n")
    monkeypatch.setattr(type(table.columns), "__iter__", lambda _: pytest.fail("all names were read"))
    assert [numbers(table, name)[0] for name in names] == list(range(50))
