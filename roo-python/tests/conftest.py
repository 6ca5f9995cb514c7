"""`cargo xtask test` runs these, with the package on the path and ROO_ZPEAK set."""

import os
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import roo

CHECKOUT = Path(__file__).parents[2]
Z500 = CHECKOUT / "examples/zpeak/data/z500.root"
JOBS = CHECKOUT / "examples/zpeak/jobs"
CASES = CHECKOUT / "root-reader/tests/fixtures/cases"
FROZEN = CHECKOUT / "checks/frozen/format-1"


def required(variable):
    if value := os.environ.get(variable):
        return Path(value)
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{variable} is not set")


def run(*words, **options):
    options = {"stdout": subprocess.PIPE, "text": True, "timeout": 300} | options
    done = subprocess.run(words, check=False, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def command(*words, **options):
    return run(sys.executable, "-m", "roo", *words, **options)


def job(script, store):
    """What it prints, with its summary."""
    environment = {**os.environ, "EVENT_STORE": store}
    return run(required("ROO_ZPEAK"), script, env=environment, stderr=subprocess.STDOUT)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """What `cargo xtask demo` leaves."""
    folder = tmp_path_factory.mktemp("demo")
    command("import", Z500, folder / "z500.h5")
    job(JOBS / "produce.tcl", folder)
    job(JOBS / "skim.tcl", folder)
    return folder


@pytest.fixture(scope="session")
def z500():
    return roo.open(Z500)["Events"]


@pytest.fixture(scope="session")
def oracle():
    """The same events as uproot reads them."""
    import uproot

    return uproot.open(Z500)["Events"].arrays()


@pytest.fixture(scope="session")
def many(tmp_path_factory):
    """Several blocks and chunks in each of two files. Event n has n % 4 values."""
    folder = tmp_path_factory.mktemp("many")
    number = np.arange(300_000)
    hits = ak.unflatten(np.repeat(number, number % 4).astype(np.float32), number % 4)
    events = ak.Array({"number": number, "Hit": ak.zip({"x": hits, "y": -hits})})
    roo.write(folder / "part-1.h5", {"Events": events[:170_001]})
    roo.write(folder / "part-2.h5", {"Events": events[170_001:]})
    return folder / "part-*.h5", events


@pytest.fixture
def experiments():
    return required("ROO_TEST_DATA") / "root/experiments"
