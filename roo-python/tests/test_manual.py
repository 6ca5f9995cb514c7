import shutil
import sys
from pathlib import Path

import awkward as ak
import nbclient
import nbformat
import uproot
from conftest import CHECKOUT, run


def test_the_manual_prints_what_it_should(demo, tmp_path):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    run(sys.executable, Path(__file__).with_name("manual.py"), cwd=tmp_path)


def test_the_notebook_plots_the_weighted_dimuon_mass(experiments, tmp_path):
    (tmp_path / "nano_dy.root").symlink_to(experiments / "nano_dy.root")
    notebook = nbformat.read(CHECKOUT / "examples/dimuon.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)

    names = ["Muon_pt", "Muon_eta", "Muon_charge", "genWeight"]
    events = uproot.open(experiments / "nano_dy.root")["Events"].arrays(names)
    charges = events.Muon_charge[(events.Muon_pt > 10) & (abs(events.Muon_eta) < 2.4)]
    weights = events.genWeight[(ak.num(charges) == 2) & (ak.sum(charges, axis=1) == 0)]
    printed = "".join(output.get("text", "") for output in outputs)
    assert f"{len(weights)} of 40 events" in printed and len(weights) > 0
    assert f"sum of weights: {sum(weights.tolist()):.0f}" in printed
