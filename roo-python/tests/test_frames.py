import json
import lzma
import pickle
import shutil

import awkward as ak
import duckdb
import pandas as pd
import polars
import pyarrow
import pytest
import roo
from conftest import FROZEN, required


@pytest.fixture
def fixtures():
    return required("ROO_TEST_DATA") / "cyclus/fixtures"


def test_a_table_has_the_rows_that_cyclus_reads(fixtures):
    with lzma.open(fixtures / "recycle.expected.jsonl.xz") as lines:
        rows = [json.loads(line) for line in lines]
    tables = roo.open(fixtures / "recycle.h5")
    for name in ["Transactions", "Resources", "AgentEntry"]:
        wanted = pd.DataFrame([it["row"] for it in rows if it["table"] == name])
        ours = tables[name].to_pandas()
        assert len(ours) == len(tables[name]) > 0
        assert ours.SimId[0].hex() == wanted.SimId[0].replace("-", "")
        pd.testing.assert_frame_equal(
            ours.drop(columns="SimId"),
            wanted[ours.columns[1:]],
            check_dtype=False,
            check_exact=True,
        )


def test_every_table_of_cyclus_reaches_pandas_and_arrow(fixtures):
    for table in roo.open(fixtures / "enrichment.h5").values():
        assert len(table.to_pandas()) == pyarrow.table(table).num_rows == len(table)


def test_tables_are_streams_like_any_other(tmp_path):
    shutil.copy(FROZEN / "tables.h5", tmp_path / "second.h5")
    table = roo.open([FROZEN / "tables.h5", tmp_path / "second.h5"])["Shaped"]
    names = roo.open(FROZEN / "tables.h5")["Shaped"]["name"].tolist()
    assert pickle.loads(pickle.dumps(table))["name"].tolist() == names * 2
    assert table.arrays("name", entries=(2, 4)).name.tolist() == [names[2], names[0]]
    assert table.hist("len(map)", where="len(map) > 1").sum().value == 4
    with pytest.raises(roo.MismatchError, match="hold the same events"):
        roo.open([FROZEN / "tables.h5"] * 2)["Shaped"]
    with pytest.raises(KeyError, match='did you mean "Shaped"'):
        roo.open(FROZEN / "tables.h5")["Shape"]


def test_a_frame_keeps_types_and_missing_values(tmp_path):
    branches = {
        "id": ak.Array([2**62 + 1, None, 3]),
        "tag": ak.Array([{"a": 1.5, "b": {"c": True}}] * 2 + [None]),
        "name": ["é", None, "é"],
        "colour": ak.str.to_categorical(["red", "blue", "red"]),
        "hits": [[1], [], [2, 3]],
        "map": [[(1, 0.5), (2, 1.5)], [], [(3, 2.5)]],
        "words": [["a"], [], ["b", "c"]],
    }
    roo.write(tmp_path / "a.h5", {"Events": branches})
    frame = roo.open(tmp_path / "a.h5")["Events"].to_pandas()
    assert [cell.tolist() for cell in frame.pop("hits")] == branches["hits"]
    assert [dict(cell) for cell in frame.pop("map")] == [{1: 0.5, 2: 1.5}, {}, {3: 2.5}]
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == {
        "id": [2**62 + 1, None, 3],
        "tag.a": [1.5, 1.5, None],
        "tag.b.c": [True, True, None],
        "name": ["é", None, "é"],
        "colour": ["red", "blue", "red"],
        "words": [["a"], [], ["b", "c"]],
    }
    assert frame.colour.dtype == "category"


def test_arrow_consumers_read_a_selection_in_batches(many, monkeypatch):
    monkeypatch.setattr(roo._stream, "STEP_BYTES", 1 << 20)
    pattern, written = many
    odd = roo.open(pattern)["Events"].select(
        ["number", "Hit.x"], where="number % 2 == 1"
    )
    wanted = written[1::2]
    table = pyarrow.table(odd)
    table.validate(full=True)
    assert table["number"].num_chunks > 3
    assert ak.from_arrow(table).Hit.x[-999:].tolist() == wanted.Hit.x[-999:].tolist()
    assert polars.DataFrame(odd)["number"].to_list() == wanted.number.tolist()
    [sums] = duckdb.sql("SELECT sum(number), sum(len(Hit)) FROM odd").fetchall()
    assert sums == (ak.sum(wanted.number), ak.count(wanted.Hit.x))


def test_an_error_in_a_batch_reaches_the_consumer(z500):
    with pytest.raises(pyarrow.ArrowException, match="entry 0"):
        pyarrow.table(z500.select("Track.px + Cluster.energy"))
