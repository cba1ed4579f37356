import csv
import gzip
import io
import os
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynhom import InputError
from dynhom.tables import delimited, open_edges

ROWS = [("1", "2", "10"), ("2", "3", "11"), ("3", "1", "25")]
CLEAN = "src,dst,time\n1,2,10\n2,3,11\n3,1,25\n"
BODY = "1,2,10\n2,3,11\n3,1,25\n"


def read(source, **options):
    """The rows as text, and the rows dropped."""
    if isinstance(source, str):
        source = io.BytesIO(source.encode())
    reader = open_edges(source, **options)
    rows = []
    for batch in reader.batches():
        columns = [batch[role].to_pylist() for role in ("src", "dst", "time") if role in batch]
        rows += [tuple(map(str, row)) for row in zip(*columns, strict=True)]
    return rows, dict(reader.dropped)


SAVINGS = {
    "clean": CLEAN,
    "no header": BODY,
    "no last line end": CLEAN.rstrip(),
    "bom": "\ufeff" + CLEAN,
    "bom and no header": "\ufeff" + BODY,
    "files joined": "\ufeff" + BODY.replace("\n", "\n\ufeff"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "padded cells": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "no-break spaces": CLEAN.replace(",", "\u00a0,"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "empty cells": CLEAN.replace("\n", '\n,,\n"",""\n'),
    "title": "Contacts, spring 2020\n\n" + CLEAN,
    "padded titles": "Contacts,,\nExported,2020-01-01,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "capitals": "SOURCE,Target,TimeStamp\n" + BODY,
    "other order": "t,to,from\n10,2,1\n11,3,2\n25,1,3\n",
    "letters": "t i j\n10 1 2\n11 2 3\n25 3 1\n",
    "titles with usual words": "Source,Survey,\nDate,2020-01-01,\nSee, if, needed\n" + CLEAN,
    "unusual ids": "caller,callee,time\n" + BODY,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator and no header": BODY.replace("\n", ",\n"),
    "trailing separator below the header": "src,dst,time\n" + BODY.replace("\n", ",\n"),
    "pandas index": ",src,dst,time\n0,1,2,10\n1,2,3,11\n2,3,1,25\n",
    "r table": '"src" "dst" "time"\n"1" 1 2 10\n"2" 2 3 11\n"3" 3 1 25\n',
    "quoted": '"src", "dst", "time"\n"1", "2", "10"\n"2", "3", "11"\n"3", "1", "25"\n',
    "notes": 'src,dst,time,note\n1,2,10,"a,\n""b"""\n2,3,11,5" disk\n3,1,25,\n',
    "snap": "# Directed graph\n# FromNodeId\tToNodeId\tTime\n" + BODY.replace(",", "\t"),
    "konect": "% sym unweighted\n% 3 3 3\n1 2\t10\n2 3\t11\n3 1\t25\n",
    "aligned": "  1   2  10\n  2   3  11 \n# the end is near\n  3\t\t1  25\n",
    "savetxt": "# time,src,dst\n10,1,2\n11,2,3\n25,3,1\n",
    "long preamble": "# about these data\n" * 3000 + CLEAN,
}


@pytest.mark.parametrize("name", SAVINGS)
def test_ordinary_savings_change_nothing(name):
    assert read(SAVINGS[name]) == (ROWS, {})


@pytest.mark.parametrize("header", ["", "src,dst,time\n"])
def test_awkward_ids_are_kept(header):
    rows = [("#tag", "NA", "1"), ("C#", "-1", "2"), ("007", "7", "3"), ("null", "%x", "4")]
    assert read(header + "".join(",".join(row) + "\n" for row in rows)) == (rows, {})


@pytest.mark.parametrize(
    "text",
    [
        "u,v,1\nv,w,2",
        "a,b,1\ni,j,2\nj,i,3",
        "a,b\ni,j\nk,l",
        "go,to\nto,from\nfrom,go",
        "x,y\nz,w",
        "NA,C#\n1,2",
        "0,1\n0,2\n1,2\n2,3",
        "0,1,2\n0,2,2\n1,2,3\n2,3,4",
    ],
)
def test_ids_that_are_usual_names_are_no_header(text):
    assert read(text) == ([tuple(line.split(",")) for line in text.splitlines()], {})


CELLS = st.text('ab7 0-,;"\né', min_size=1, max_size=12).filter(
    lambda cell: cell == cell.strip() and cell.strip('",; \n')
)


@given(
    st.lists(st.tuples(CELLS, CELLS | st.integers().map(str)), min_size=1, max_size=20),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([7, 64, 4096]),
)
def test_what_csv_writes_is_read_back(rows, separator, quoting, block_bytes):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("src", "dst"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", block_bytes)
        assert read(text.getvalue()) == (rows, {})


@pytest.mark.parametrize("header", ["", "Title\n\nsrc,dst,time\n"])
@pytest.mark.parametrize("good_rows", [0, 3, 500])
@pytest.mark.parametrize(
    ("row", "message", "reason"),
    [
        ("1,2", "3 cells, not 2", "ragged row"),
        ("1,2,3,4", "3 cells, not 4", "ragged row"),
        (",2,3", "no id", "no id"),
        ("1, ,3", "no id", "no id"),
        ("1,2,", "no time", "no time"),
        ("1,2,NaN", "no time", "no time"),
    ],
)
def test_a_bad_row_gives_its_line_or_is_counted(
    monkeypatch, header, good_rows, row, message, reason
):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1000)
    before = header + "5,6,7\n\n" * good_rows
    text = before + row + "\n" + BODY
    line = before.count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}: .*{message}.*bad_rows='drop'"):
        read(text)
    kept = [("5", "6", "7")] * good_rows + ROWS
    assert read(text, bad_rows="drop") == (kept, {f"edges: {reason}": 1})


@pytest.mark.parametrize("padding", [" ", "\t"])
def test_a_padded_quote_may_hold_the_separator(padding):
    text = f'src,dst,time\n# so that the rows are not plain\n1,{padding}"b,",10\n'
    assert read(text) == ([("1", "b,", "10")], {})


@pytest.mark.parametrize("row", ["5,6,1700000000", "5,6,2024-01-31", "ann,bo,7"])
def test_the_column_numbers_of_pandas_are_no_edge(row):
    rows, dropped = read("0,1,2\n" + f"{row}\n" * 3)
    assert rows == read(f"{row}\n" * 3)[0]
    assert sum(dropped.values()) == 1


def test_an_open_quote_swallows_no_rows():
    text = 'src,dst,time,note\n9,9,9,"oops\n' + BODY.replace("\n", ",x\n")
    with pytest.raises(InputError, match="line 2: a quote is not closed"):
        read(text)
    assert read(text, bad_rows="drop") == (ROWS, {"edges: unclosed quote": 1})


def test_lines_that_might_have_been_rows_are_counted():
    assert read("1 2 10\n#4 5 6\n2 3 11\n3 1 25\n") == (ROWS, {"edges: commented out": 1})
    assert read("Contacts\n" + BODY) == (ROWS, {"edges: title line": 1})


def test_columns_by_name_or_position():
    text = "a,b,c,d\n10,x,2,1\n11,x,3,2\n25,x,1,3\n"
    assert read(text, src="D", dst="c", time="a")[0] == ROWS
    assert read(text, src=3, dst="2", time=0)[0] == ROWS
    assert read("src,dst,price\n" + BODY, time=False)[0] == [row[:2] for row in ROWS]
    assert read("src,dst,weight\n" + BODY)[0] == [row[:2] for row in ROWS]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no rows"),
        ("1,2,4,100\n", {}, "give src, dst, time by position"),
        ("a,b,c\n" + BODY, {}, "give src, dst, time by name.*'a', 'b', 'c'"),
        ("src,dst,round\n" + BODY, {}, "time='round'.*time=False"),
        ("src,dst,x,created_at\n1,2,3,4\n", {}, "time='created_at'"),
        ("src,dst,date,time\n1,2,3,4\n", {}, "'date' and 'time'"),
        (CLEAN, {"src": "caller"}, "src='caller' is not one column.*'src', 'dst', 'time'"),
        ("src,dst,count\n1,2,7\n", {"weights": "count"}, "weights=2 to use it"),
        ("x,y,3,4\na,b,3\nb,c,4\n", {}, "line 1: .*3 cells, not 4"),
        ("src,dst,time\n5,2,3,25\n7,2,4,5\n", {}, "line 2: .*3 cells, not 4"),
        ("0,1,2\n5,6,0\n6,7,0\n7,5,1\n", {}, "column numbers that pandas writes"),
        (CLEAN, {"src": 3}, "src=3 is not one column"),
        (CLEAN, {"src": 0, "dst": "src"}, "same column"),
        (CLEAN, {"bad_rows": "skip"}, "'error' or 'drop'"),
    ],
)
def test_unclear_columns_are_refused(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ((CLEAN + "1,2,3\n" * 9000 + "é,1,2\n").encode("latin-1"), "not UTF-8"),
        (b"PK\x03\x04....", "workbook"),
        (b"PAR1 and no more", "cannot read"),
        (gzip.compress((CLEAN + "1,2,3\n" * 9000).encode())[:-20], "cannot read"),
    ],
    ids=["utf-16", "latin-1", "xlsx", "cut parquet", "cut gzip"],
)
def test_unreadable_files_are_named(tmp_path, content, message):
    path = tmp_path / "edges.csv"
    path.write_bytes(content)
    with pytest.raises(InputError, match=message) as error:
        read(path)
    assert "edges.csv" in str(error.value)


def test_gzip_is_known_by_its_content(tmp_path):
    path = tmp_path / "out.contacts"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    assert read(path) == (ROWS, {})


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    threading.Thread(target=path.write_text, args=[CLEAN], daemon=True).start()
    assert read(path) == (ROWS, {})
