import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import roo
from conftest import JOBS, command, required, run

# It takes minutes for all events, and little time for a block.
SLOW = "sum(sin(a + b + c) for a, b, c in combinations(x, 3)) > 0"


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    path = tmp_path_factory.mktemp("slow") / "slow.h5"
    x = ak.from_regular(np.zeros((4_000, 12), np.float32))
    with roo.Writer(path) as writer:
        writer.append({"Events": {"x": x}})
    return roo.open([path] * 300, duplicates="keep", threads=2)["Events"]


def total(events):
    return int(ak.sum(events["number"]))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_parts_of_a_stream_go_to_other_processes(many, method):
    events = roo.open(many[0], threads=3)["Events"].select(where="number % 3 == 0")
    assert total(events) == sum(range(0, 300_000, 3))
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert sum(pool.map_async(total, events.split(3)).get(120)) == total(events)


def test_a_forked_child_goes_on_with_what_its_parent_began(many, tmp_path):
    events = roo.open(many[0], threads=4)["Events"]
    steps = events.iterate(step=100_000)
    writer = roo.Writer(tmp_path / "a.h5", like=events)
    writer.append({"Copy": next(steps)})
    names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    assert [name for name in names if name.startswith("roo-")] == []
    if (child := os.fork()) == 0:
        try:
            signal.alarm(120)
            del writer
            os._exit(int(sum(len(step) for step in steps) != 200_000))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    with writer:
        for step in steps:
            writer.append({"Copy": step})
    assert total(roo.open(tmp_path / "a.h5")["Copy"]) == sum(range(300_000))


def test_a_pickle_notices_that_its_files_have_changed(tmp_path):
    roo.write(tmp_path / "a.h5", {"Events": {"x": [1, 2]}})
    pickled = pickle.dumps(roo.open(tmp_path / "a.h5")["Events"])
    roo.write(tmp_path / "a.h5", {"Events": {"x": [1, 2, 3]}}, replace=True)
    with pytest.raises(roo.MismatchError, match="had 2 when it was pickled"):
        pickle.loads(pickled)["x"]


@pytest.mark.parametrize(
    "work",
    [lambda it: it.arrays([], where=SLOW), lambda it: it.hist("len(x)", where=SLOW)],
)
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work(
    slow, work, monkeypatch
):
    begun, seen = threading.Event(), []

    def note(self, done, total):
        seen.append(done / total)
        begun.set()

    def interrupt():
        begun.wait()
        os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(roo._progress.Progress, "__call__", note)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt, daemon=True)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        work(slow)
    thread.join()
    signal.signal(signal.SIGINT, previous)
    assert max(seen) < 1
    assert len(slow.arrays(entries=(0, 5))) == 5


def test_long_work_shows_a_bar_where_one_is_wanted(many, monkeypatch, capsys):
    monkeypatch.setattr(roo._progress, "DELAY", 0)
    for wanted in [None, True]:
        roo.open(many[0], progress=wanted)["Events"]["number"]
        assert ("/300k" in capsys.readouterr().err) == bool(wanted)


def test_the_command_starts_without_numpy_and_tells_of_failure():
    check = "import roo.__main__, sys; print('numpy' in sys.modules)"
    assert run(sys.executable, "-c", check) == "False\n"
    assert command("--version") == f"roo {roo.__version__}\n"
    failed = subprocess.run(
        [sys.executable, "-m", "roo", "ls", "nothing.h5"],
        check=False,
        capture_output=True,
        text=True,
    )
    assert (failed.returncode, failed.stderr[:17]) == (1, "error: nothing.h5")


def test_submit_starts_the_command_again_through_python(demo, tmp_path):
    (tmp_path / "z500.h5").symlink_to(demo / "z500.h5")
    program = [required("ROO_ZPEAK"), JOBS / "produce.tcl"]
    environment = {**os.environ, "EVENT_STORE": str(tmp_path)}
    words = ["submit", "--engine", "local", "--shards", "2", "--", *program]
    command(*words, cwd=tmp_path, env=environment)
    assert len(roo.open(tmp_path / "z500-aod.h5")["AOD"]) == 500
