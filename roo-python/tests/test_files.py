import shutil

import pytest
import roo
from conftest import CASES, FROZEN, Z500, command


def test_files_and_streams_show_their_contents():
    files = roo.open([CASES / "runs-a.root", CASES / "runs-b.root"])
    assert repr(files).splitlines() == [
        "runs-a.root and 1 more file",
        "  Events  8 events",
        "  Runs    2 events",
    ]
    assert repr(files["Runs"].select(where="run > 0")).splitlines() == [
        "Runs of runs-a.root and 1 more file: 2 events, before the selection run > 0",
        "  run           u32",
        "  genEventSumw  f64",
    ]
    assert "Runs" in files and "Nothing" not in files and files.get("Nothing") is None


def test_names_stay_text_in_a_notebook(tmp_path):
    roo.write(tmp_path / "é <i>.h5", {"<b>": {"<script>": [1]}})
    files = roo.open(tmp_path / "é <i>.h5")
    shown = files._repr_html_() + files["<b>"]._repr_html_()
    assert "&lt;script&gt;" in shown and "<script>" not in shown and "<i>" not in shown
    assert files["<b>"]["<script>"].tolist() == [1]


def test_duplicates_are_refused_unless_dropped_or_kept():
    with pytest.raises(roo.MismatchError, match="hold the same events") as raised:
        roo.open([Z500, Z500])
    assert 'duplicates="drop"' in raised.value.__notes__[0]
    dropped = roo.open([Z500, Z500], duplicates="drop")["Events"]
    assert len(dropped) == len(dropped["event"]) == 500
    assert sum(len(part) for part in dropped.split(3)) == 500
    assert len(roo.open([Z500, Z500], duplicates="keep")["Events"]) == 1000


def test_strangers_pair_only_when_told():
    paths = [CASES / "pair-main.root", CASES / "pair-by-id.root"]
    with pytest.raises(roo.MismatchError, match="--pair"):
        roo.open(paths)
    assert roo.open(paths, pair="sync")["Events"]["score"].tolist()[2:] == [0.2, 0.8]
    assert roo.open(paths, pair="position")["Events"]["score"].tolist()[:2] == [
        0.8,
        0.2,
    ]


def test_names_survive_a_change_of_folder(tmp_path, monkeypatch):
    shutil.copy(CASES / "runs-a.root", tmp_path / "a[1].root")
    monkeypatch.chdir(tmp_path)
    files = roo.open("a[1].root")
    monkeypatch.chdir("/")
    assert files["Runs"]["genEventSumw"].tolist() == [100.0]


def test_results_run_records_and_history(demo):
    files = roo.open(demo / "z500-[at]*.h5")
    assert files.results["Everything.events"]["all events"].value == 500
    assert any("produce.tcl" in " ".join(job["program"]) for job in files.history)
    records = roo.open(FROZEN / "links-*.h5").run_records
    once = roo.open(FROZEN / "links-aod.h5").run_records
    assert records["made"].fields == ["run", "value"]
    assert records["made"].tolist() == once["made"].tolist() != []


def test_a_file_of_results_alone_opens(z500, tmp_path):
    path = tmp_path / "h.h5"
    command("hist", Z500, "Events", "max_p", "--bins=5", "--range=0:50", "-o", path)
    files = roo.open(path)
    [stored] = files.results.values()
    assert list(files) == []
    wanted = z500.hist("max_p", bins=5, range=(0, 50))
    assert stored.values(flow=True).tolist() == wanted.values(flow=True).tolist()


@pytest.mark.parametrize(
    ("mistake", "kind", "message"),
    [
        (lambda _: roo.open("nothing.h5"), FileNotFoundError, "nothing.h5"),
        (lambda _: roo.open("nothing*.h5"), FileNotFoundError, "no file matches"),
        (lambda _: roo.open([]), roo.InvalidError, "no file"),
        (lambda _: roo.open(__file__), roo.Error, "test_files.py"),
        (lambda _: roo.open(Z500, pair="luck"), roo.Error, "luck"),
        (lambda _: roo.open(Z500)["Event"], KeyError, 'did you mean "Events"'),
        (lambda it: it["Trakc"], KeyError, 'did you mean "Track"'),
        (lambda it: it["Track.qx"], KeyError, "qx"),
        (lambda it: it.arrays(["HLT_*"]), KeyError, "HLT_"),
        (lambda it: it.arrays(where="max_p >"), ValueError, "end of the condition"),
        (lambda it: it.arrays(where=[True]), TypeError, "expression as text"),
        (lambda it: it.arrays(wehre="run > 0"), TypeError, "wehre"),
        (lambda it: it.arrays(entries=(-5, None)), ValueError, "0 <= start"),
        (lambda it: it.iterate(step=0), ValueError, "at least 1"),
        (lambda it: it[:5], TypeError, "entries="),
        (lambda it: list(it), TypeError, "iterate"),
        (lambda it: it.hist("max_p", bins=0), ValueError, "bins"),
        (lambda it: it.hist("max_p", bins=[2, 1]), ValueError, "edges"),
        (lambda it: it.hist("max_p", bins=[1, 2], range=(1, 2)), ValueError, "either"),
    ],
)
def test_mistakes_raise_what_fits(z500, mistake, kind, message):
    with pytest.raises(kind, match=message):
        mistake(z500)


def test_a_name_means_that_of_the_stream_that_was_asked_for(tmp_path):
    roo.write(tmp_path / "two.h5", {"A": {"x": [1, -1]}, "B": {"x": [-2, 2]}})
    files = roo.open(tmp_path / "two.h5")
    chosen = [files[name].arrays("x", where="x > 0").x.tolist() for name in "AB"]
    assert chosen == [[1], [2]]
