import json
import shutil

import awkward as ak
import h5py
import hdf5plugin  # noqa: F401
import numpy as np
import pytest
import roo
from conftest import CASES, CHECKOUT, FROZEN, JOBS, command, job


def same(ours, theirs):
    return ak.array_equal(ours, theirs, check_parameters=False)


def test_members_of_a_root_file_are_what_uproot_reads(z500, oracle):
    some = z500.arrays(["Track.px", "max_p", "Track.charge"], where="len(Track) > 25")
    wanted = oracle[ak.num(oracle.Track_px) > 25]
    assert 0 < len(some) < len(z500) == 500
    assert (some.fields, some.Track.fields) == (["Track", "max_p"], ["px", "charge"])
    assert same(some.Track.px, wanted.Track_px)
    assert same(some.Track.charge, wanted.Track_charge)
    assert same(some.max_p, wanted.max_p)


@pytest.mark.parametrize(
    ("columns", "fields"),
    [
        (["n_*"], ["n_tracks", "n_leptons"]),
        (["max_p", "run", "max_p"], ["max_p", "run"]),
        (["Track_px", "nTrack", "len(Track)"], ["Track_px", "nTrack", "len(Track)"]),
        (["Track_p?"], ["Track"]),
        ("event", ["event"]),
        ([], []),
    ],
)
def test_columns_come_in_the_order_asked(z500, columns, fields):
    some = z500.arrays(columns)
    assert (some.fields, len(some)) == (fields, 500)
    assert z500.select(columns).fields == fields
    assert z500.select(columns).type == some.type


def test_an_index_takes_a_member_or_an_expression(z500, oracle):
    assert same(z500["Track.px"], oracle.Track_px)
    assert same(z500["Track_px"], oracle.Track_px)
    assert z500["n_tracks*2"].tolist() == (oracle.n_tracks * 2).tolist()


def test_a_definition_hides_the_branch_and_its_members(z500, oracle):
    hard = z500.select(define={"Track": "Track[Track.px > 1]"})
    wanted = oracle.Track_px[oracle.Track_px > 1]
    assert same(hard["Track.px"], wanted)
    assert same(hard.arrays().Track.px, wanted)


def test_a_later_definition_cannot_change_an_earlier_condition(z500):
    with pytest.raises(ValueError, match="defining max_p would change max_p > 5"):
        z500.select(where="max_p > 5").arrays(define={"max_p": "0"})


def test_selections_add_up(z500, oracle):
    some = z500.select(where="max_p > 5 || run == 0", entries=(100, None))
    some = some.select(where="n_leptons == 1", entries=(None, 400))
    wanted = oracle[100:400]
    wanted = wanted[(wanted.max_p > 5) & (wanted.n_leptons == 1)]
    assert len(some) == len(wanted) > 0
    assert same(some["event"], wanted.event)
    assert len(z500.arrays(entries=(600, 700))) == 0


def test_lumis_keep_their_blocks(tmp_path):
    events = roo.open(CASES / "runs-a.root")["Events"]
    for blocks, count in [([[1, 1]], 4), ([[2, 9]], 0)]:
        (tmp_path / "good.json").write_text(json.dumps({"1": blocks}))
        assert len(events.select(lumis=tmp_path / "good.json")) == count


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_of_several_files_are_joined_in_order(many, threads):
    pattern, written = many
    events = roo.open(pattern, threads=threads)["Events"]
    assert same(events.arrays(), written)
    assert same(events.arrays(entries=(99_999, 250_000)), written[99_999:250_000])
    assert same(events.arrays(where="number % 7 == 3"), written[3::7])


def test_steps_hold_each_event_once(many):
    pattern, written = many
    events = roo.open(pattern)["Events"]
    steps = list(events.iterate(["Hit.y"], step=110_000))
    assert [len(step) for step in steps] == [110_000, 110_000, 80_000]
    assert same(ak.concatenate(steps).Hit.y, written.Hit.y)
    steps = events.iterate(step=110_000, where="number >= 219999")
    assert [len(step) for step in steps] == [0, 1, 80_000]


def test_arrays_outlive_their_files_and_can_be_changed(many):
    numbers = ak.to_numpy(roo.open(many[0])["Events"]["number"])
    numbers += 1
    assert numbers[-1] == 300_000


def test_opening_and_other_members_do_not_touch_a_damaged_column(tmp_path):
    path, values = tmp_path / "a.h5", np.random.default_rng(1).random(100_000)
    roo.write(path, {"Events": {"Hit": ak.zip({"x": values, "y": -values})}})
    with h5py.File(path) as file:
        chunk = file["Events/Hit/y-data"].id.get_chunk_info(1)
    with open(path, "r+b") as file:
        file.seek(chunk.byte_offset + chunk.size // 2)
        file.write(b"damage")
    events = roo.open(path)["Events"]
    assert same(events["Hit.x"], values)
    with pytest.raises(roo.DamagedError, match="a.h5, stream Events, branch Hit"):
        events["Hit"]

    # So it is with the manual's recipe for h5py.
    blocks = (CHECKOUT / "docs/python.md").read_text().split("```python")
    [recipe] = [block for block in blocks if "def read(" in block]
    exec(recipe.partition("tracks =")[0], names := {})  # noqa: S102
    assert same(names["read"](path, "Events/Hit").x, values)


@pytest.mark.parametrize("name", ["all", "gaps", "absent", "long"])
def test_every_type_is_as_h5py_reads_it(name):
    files = roo.open(FROZEN / "types-zstd.h5", streams=["Columns"])
    group = h5py.File(FROZEN / "types-zstd.h5")["Columns"][name]
    buffers = {key: dataset[()] for key, dataset in group.items()}
    wanted = ak.from_buffers(group.attrs["form"], int(group.attrs["length"]), buffers)
    unsplit = roo.open(FROZEN / "types-zstd.h5", streams=["Rows"])["Rows"]
    # NaN is not equal to itself.
    assert repr(files["Columns"][name].tolist()) == repr(wanted.tolist())
    assert repr(unsplit[name].tolist()) == repr(wanted.tolist())


def test_a_branch_that_some_files_lack_is_none_there():
    events = roo.open([CASES / "triggers-a.root", CASES / "triggers-b.root"])["Events"]
    assert events["HLT_New"].tolist()[:6] == [None] * 4 + [True, False]
    assert events["!HLT_New"].tolist()[:6] == [None] * 4 + [False, True]


def test_momenta_have_the_methods_of_vector(z500, oracle):
    pt = np.hypot(oracle.Track_px, oracle.Track_py)
    assert ak.all(ak.isclose(z500["Track"].pt, pt))
    particles = z500["Particle"]
    pair = particles[:, 0] + particles[:, 1]
    assert ak.all(pair.E == oracle.Particle_e[:, 0] + oracle.Particle_e[:, 1])


@pytest.mark.parametrize(
    ("members", "name"),
    [
        ("pt eta phi mass charge", "Momentum4D"),
        ("px py pz", "Momentum3D"),
        ("pt phi", "Momentum2D"),
        ("px py pz x y z", None),
        ("pt eta phi mass energy", None),
        ("pt phi mass", None),
        ("pt eta", None),
    ],
)
def test_only_an_unambiguous_record_is_a_momentum(tmp_path, members, name):
    objects = ak.zip({member: [[1.5], []] for member in members.split()})
    roo.write(tmp_path / "a.h5", {"Events": {"Object": objects}})
    layout = roo.open(tmp_path / "a.h5")["Events"]["Object"].layout
    assert layout.purelist_parameter("__record__") == name


def test_references_lead_into_another_file(demo, oracle):
    places = ak.mask(oracle.Track_truth, oracle.Track_truth >= 0)
    wanted = oracle.Particle_pdg[places]
    aod = roo.open([demo / "z500-aod.h5", demo / "z500-truth.h5"])["AOD"]
    assert aod["tracks.truth->pdg"].tolist() == wanted.tolist()


def test_references_never_lead_into_a_lookalike(demo, tmp_path):
    shutil.copy(demo / "z500.h5", tmp_path)
    job(JOBS / "produce.tcl", tmp_path)
    aod = roo.open([demo / "z500-aod.h5", tmp_path / "z500-truth.h5"])["AOD"]
    assert len(aod["particles"]) == 500
    with pytest.raises(roo.Error, match="lead to no branch among the inputs"):
        aod["tracks.truth->pdg"]


def test_references_follow_a_thinning_or_are_refused(demo, tmp_path):
    parents = [demo / "z500-aod.h5", demo / "z500-truth.h5"]
    thin = tmp_path / "thin.h5"
    command("skim", *parents, "-o", thin, "--thin", "particles = particles.pdg == 211")
    pdg = roo.open(parents)["AOD"]["tracks.truth->pdg"]
    pions = ak.flatten(roo.open(thin)["AOD"]["tracks.truth->pdg"]).tolist()
    assert pions == [211 if it == 211 else None for it in ak.flatten(pdg).tolist()]

    truth = tmp_path / "truth.h5"
    command("skim", thin, "-o", truth, "--streams", "Truth")
    with pytest.raises(roo.Error, match="references"):
        roo.open([parents[0], truth])["AOD"]["tracks.truth->pdg"]
