import json

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import roo
from conftest import FROZEN, Z500, command, job


@pytest.mark.parametrize("compression", ["zstd", "deflate", "none"])
def test_arrays_come_back(tmp_path, compression):
    lists = ak.Array([[{"a": 1, "b": [0.5]}], [], [{"a": 2, "b": []}] * 3, None])
    branches = {
        "reordered": lists[[2, 3, 0]],
        "strided": np.arange(12, dtype=np.uint16).reshape(3, 4)[:, ::2],
        "swapped": np.array([1.5, 2.5, 3.5], dtype=">f4"),
        "masked": np.ma.array([1, 2, 3], mask=[False, True, False]),
        "text": np.array(["a", "é", ""]),
        "a/b %": [True, False, True],
    }
    roo.write(tmp_path / "a.h5", {"Events": branches}, compression=compression)
    command("verify", tmp_path / "a.h5")
    events = roo.open(tmp_path / "a.h5")["Events"]
    for name, values in branches.items():
        assert events[name].tolist() == ak.to_list(values), name
    assert str(events["strided"].type) == "3 * 2 * uint16"


def test_a_frame_and_records_are_branches(tmp_path):
    frame = pd.DataFrame({"x": [0.5, 1.5], "name": ["a", None]}, index=[7, 3])
    frame["count"] = pd.array([None, 4], dtype="Int64")
    records = np.array([(1, 2.5), (3, 4.5)], dtype=[("a", "i1"), ("b", "f8")])
    roo.write(tmp_path / "a.h5", {"Frame": frame, "Records": records})
    assert roo.open(tmp_path / "a.h5")["Frame"].arrays("*").tolist() == [
        {"x": 0.5, "name": "a", "count": None, "a": 1, "b": 2.5},
        {"x": 1.5, "name": None, "count": 4, "a": 3, "b": 4.5},
    ]


def test_streams_of_different_lengths_are_never_paired(tmp_path):
    roo.write(tmp_path / "a.h5", {"Events": {"x": [1, 2, 3]}, "Runs": {"y": [4]}})
    files = roo.open(tmp_path / "a.h5")
    assert files["Runs"]["y"].tolist() == [4]
    with pytest.raises(roo.Error):
        files["Events"]["y"]


def test_scores_of_a_selection_pair_with_their_parent(z500, oracle, tmp_path):
    path, busy = tmp_path / "score.h5", z500.select(where="n_tracks > 25")
    with roo.Writer(path, like=busy) as writer:
        for step in busy.iterate(["event"], step=7):
            writer.append({"Scores": {"score": step.event * 0.5}})
    wanted = ak.mask(oracle.event * 0.5, oracle.n_tracks > 25)
    with pytest.warns(roo.RooWarning, match=f"Scores lacks {500 - len(busy)} of"):
        assert roo.open([Z500, path])["Events"]["score"].tolist() == wanted.tolist()

    skim = tmp_path / "skim.h5"
    command("skim", Z500, "-o", skim, "--where", "n_tracks > 30")
    printed = command("hist", skim, path, "Events", "2 * score - event", "--json")
    histogram = json.loads(printed)
    assert max(histogram["storage"]["values"]) == ak.sum(oracle.n_tracks > 30)


def test_a_job_selects_by_a_score(demo, oracle, tmp_path):
    tags = roo.open(demo / "z500-tag.h5")["Tag"].select(where="tag.n_tracks > 25")
    score = tags["tag.max_p"]
    roo.write(tmp_path / "score.h5", {"Scores": {"score": score}}, like=tags)
    (tmp_path / "job.tcl").write_text(f"""
        talkto RooEventInput {{
            input stream Scores score
            input stream AOD aod
            collection add {tmp_path}/z500
            select where {{score > 8}}
        }}
        path create All RooCreateCM EventIdLoad TrackLoad RooEventUpdate
        events begin
    """)
    (tmp_path / "score.h5").rename(tmp_path / "z500-score.h5")
    (tmp_path / "z500-aod.h5").symlink_to(demo / "z500-aod.h5")
    wanted = ak.sum((oracle.n_tracks > 25) & (oracle.max_p > 8))
    assert f"All {wanted} passed" in " ".join(
        job(tmp_path / "job.tcl", tmp_path).split()
    )


def test_a_parent_of_format_1_gets_a_partner(tmp_path):
    parent = roo.open(FROZEN / "links-aod.h5")["AOD"]
    roo.write(tmp_path / "a.h5", {"New": {"twice": parent["id"] * 2}}, like=parent)
    both = roo.open([FROZEN / "links-aod.h5", tmp_path / "a.h5"])["AOD"]
    assert both["twice"].tolist() == (parent["id"] * 2).tolist()


def test_a_copy_may_bring_its_own_sync_branches(z500, tmp_path):
    some = z500.arrays(["event", "max_p"])
    roo.write(tmp_path / "a.h5", {"Copy": some}, like=z500)
    copy = roo.open(tmp_path / "a.h5")["Copy"]
    assert sorted(copy.fields) == ["event", "max_p", "run"]
    assert copy["event"].tolist() == some.event.tolist()


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"x": np.zeros(499)}], "given 499 events, but is to be like 500"),
        ([{"x": np.zeros(300)}] * 2, "given 600 events, but is to be like 500"),
        ([{"x": np.zeros(500), "y": np.zeros(5)}], "differ in length"),
        ([{"x": np.zeros(250)}, {"y": np.zeros(250)}], "has the branches"),
        (
            [{"x": np.zeros(250, "f4")}, {"x": np.zeros(250)}],
            "holds f32, but was given f64",
        ),
        ([{"x": np.zeros(500, complex)}], "branch x: complex128 cannot be stored"),
        ([np.zeros(500)], "give its branches"),
    ],
)
def test_a_misfit_leaves_no_file(z500, tmp_path, steps, message):
    writer = roo.Writer(tmp_path / "a.h5", like=z500)
    with pytest.raises(ValueError, match=message), writer:
        for step in steps:
            writer.append({"Scores": step})
    assert list(tmp_path.iterdir()) == []


def test_a_failure_that_is_caught_still_publishes_nothing(tmp_path):
    writer = roo.Writer(tmp_path / "a.h5")
    writer.append({"Events": {"x": [1]}})
    with pytest.raises(ValueError):
        writer.append({"Events": {"x": ["one"]}})
    with pytest.raises(ValueError, match="abandoned"):
        writer.close()
    assert list(tmp_path.iterdir()) == []


def test_later_steps_may_be_narrower_or_lack_values(tmp_path):
    with roo.Writer(tmp_path / "a.h5") as writer:
        for values in [[0.5], np.array([1.5], "f4"), [None], [], [2.5, None]]:
            writer.append({"Events": {"x": values}})
    assert roo.open(tmp_path / "a.h5")["Events"]["x"].tolist() == [
        0.5,
        1.5,
        None,
        2.5,
        None,
    ]


def test_a_file_is_replaced_only_when_told_and_a_parent_never(tmp_path):
    path = tmp_path / "a.h5"
    roo.write(path, {"Events": {"x": [1]}})
    with pytest.raises(ValueError, match="exists already"):
        roo.write(path, {"Events": {"x": [2]}})
    roo.write(path, {"Events": {"x": [3]}}, replace=True)
    events = roo.open(path)["Events"]
    with pytest.raises(ValueError, match="both an input and an output"):
        roo.write(path, {"Scores": {"y": [4]}}, like=events, replace=True)
    assert roo.open(path)["Events"]["x"].tolist() == [3]
