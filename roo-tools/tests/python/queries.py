"""queries.py ROO SCRATCH NANOAOD...

The manual's eight queries give what Awkward Array gives, as JSON that `uhi` validates and `hist` loads.
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import awkward as ak
import hist
import numpy as np
import uhi.io.json
import uhi.schema
import uproot

roo, scratch, *paths = sys.argv[1:]


def run(*words):
    return subprocess.run(
        [roo, *words], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def load(text):
    uhi.schema.validate(json.loads(text))
    return hist.Hist(json.loads(text, object_hook=uhi.io.json.object_hook))


def objects(tree, name, *more):
    floats = {
        it: ak.values_astype(tree[f"{name}_{it}"].array(), float)
        for it in ["pt", "eta", "phi", "mass"]
    }
    return ak.zip(floats | {it: tree[f"{name}_{it}"].array() for it in more})


def mass_and_pt(*terms):
    px = sum(it.pt * np.cos(it.phi) for it in terms)
    py = sum(it.pt * np.sin(it.phi) for it in terms)
    pz = sum(it.pt * np.sinh(it.eta) for it in terms)
    energy = sum(
        np.sqrt((it.pt * np.cosh(it.eta)) ** 2 + it.mass * abs(it.mass)) for it in terms
    )
    return np.sqrt(abs(energy**2 - px**2 - py**2 - pz**2)), np.hypot(px, py)


def queries(tree):
    """The values on each axis of each query."""
    met, met_phi = (
        ak.values_astype(tree[it].array(), float) for it in ["MET_pt", "MET_phi"]
    )
    jets, muons = (
        objects(tree, "Jet", "btagDeepB"),
        objects(tree, "Muon", "charge", "pdgId"),
    )
    leptons = ak.concatenate(
        [muons, objects(tree, "Electron", "charge", "pdgId")], axis=1
    )
    yield [met]
    yield [jets.pt]
    yield [jets.pt[abs(jets.eta) < 1]]
    yield [met[ak.sum(jets.pt > 40, axis=1) >= 2]]

    a, b = ak.unzip(ak.combinations(muons, 2))
    yield [
        met[
            ak.any(
                (a.charge != b.charge) & (abs(mass_and_pt(a, b)[0] - 90) < 30), axis=1
            )
        ]
    ]

    triples = ak.unzip(ak.combinations(jets[ak.num(jets) >= 3], 3))
    mass, pt = mass_and_pt(*triples)
    best = ak.argmin(abs(mass - 172.5), axis=1, keepdims=True)
    yield [
        pt[best],
        np.maximum(
            np.maximum(triples[0].btagDeepB, triples[1].btagDeepB), triples[2].btagDeepB
        )[best],
    ]

    jet, lepton = ak.unzip(ak.cartesian([jets, leptons], nested=True))
    delta_r = np.hypot(
        jet.eta - lepton.eta, (jet.phi - lepton.phi + np.pi) % (2 * np.pi) - np.pi
    )
    yield [
        ak.sum(
            jets.pt[
                (jets.pt > 30) & ~ak.any((lepton.pt > 10) & (delta_r < 0.4), axis=2)
            ],
            axis=1,
        )
    ]

    i, j = ak.unzip(ak.argcombinations(leptons, 2))
    i, j = (it[leptons[i].pdgId == -leptons[j].pdgId] for it in [i, j])
    wanted = (ak.num(leptons) >= 3) & (ak.num(i) > 0)
    leptons, i, j = leptons[wanted], i[wanted], j[wanted]
    best = ak.argmin(
        abs(mass_and_pt(leptons[i], leptons[j])[0] - 91.2), axis=1, keepdims=True
    )
    place = ak.local_index(leptons)
    others = leptons[(place != ak.flatten(i[best])) & (place != ak.flatten(j[best]))]
    third = ak.flatten(others[ak.argmax(others.pt, axis=1, keepdims=True)])
    yield [
        np.sqrt(2 * third.pt * met[wanted] * (1 - np.cos(met_phi[wanted] - third.phi)))
    ]


manual = (
    Path("../docs/expressions.md")
    .read_text()
    .replace("\\\n", "")
    .replace("top.btag", "top.btagDeepB")
)
commands = [
    shlex.split(line)
    for line in re.findall(r"^roo hist nano.root (.*)", manual, re.MULTILINE)
]
totals = np.zeros(8)
for number, path in enumerate(paths):
    tree, imported = uproot.open(path)["Events"], f"{scratch}/{number}.h5"
    run(
        "skim",
        path,
        "-o",
        imported,
        "--keep",
        "Jet_*",
        "Muon",
        "Electron.*",
        "MET_p*",
        "--drop",
        "Jet_area",
    )
    for query, (command, values) in enumerate(
        zip(commands, queries(tree), strict=True)
    ):
        for source in [path, imported]:
            found = load(run("hist", source, *command, "--json"))
            expected = hist.Hist(*found.axes).fill(
                *(ak.to_numpy(ak.ravel(it)) for it in values)
            )
            assert np.array_equal(
                found.values(flow=True), expected.values(flow=True)
            ), (source, command)
        totals[query] += found.sum(flow=True).value

    weights, pt = ak.broadcast_arrays(
        ak.values_astype(tree["genWeight"].array(), float), tree["Jet_pt"].array()
    )
    run_number, block = (int(tree[it].array()[0]) for it in ["run", "luminosityBlock"])
    kept = (tree["run"].array() == run_number) & (
        tree["luminosityBlock"].array() == block
    )
    Path(scratch, "mask.json").write_text(json.dumps({run_number: [[block, block]]}))
    options = [
        "--edges=20,30,100",
        "--weight=genWeight",
        f"--lumis={scratch}/mask.json",
        "--json",
    ]
    found = load(run("hist", path, "Events", "Jet_pt", *options))
    expected = hist.Hist(*found.axes, storage="weight").fill(
        ak.ravel(pt[kept]), weight=ak.ravel(weights[kept])
    )
    assert np.allclose(found.values(flow=True), expected.values(flow=True), rtol=1e-12)
    assert np.allclose(
        found.variances(flow=True), expected.variances(flow=True), rtol=1e-12
    )
assert totals.all(), totals
print("entries in each query:", totals)
