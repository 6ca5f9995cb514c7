"""references.py DELPHES EDM4HEP: follows some references with uproot, and prints what they lead to as JSON."""

import json
import sys

import uproot

delphes = uproot.open(sys.argv[1])["Delphes"]
particles = delphes.branches[2]
ids, pids = (
    particles[f"Particle.{name}"].array().tolist() for name in ("fUniqueID", "PID")
)
pid_of = [dict(zip(*event)) for event in zip(ids, pids)]
tracks, jets = (
    delphes[name].array().tolist() for name in ("Track.Particle", "Jet.Particles")
)

file = uproot.open(sys.argv[2])
mc = {
    name: file["events"][f"MCParticleCollection.{name}"].array().tolist()
    for name in ("PDG", "daughters_begin", "daughters_end")
}
daughters, hits = (
    file["events"][f"_{name}.index"].array().tolist()
    for name in ("MCParticleCollection_daughters", "SimTrackerHitCollection_particle")
)

followed = {
    "Track.Particle": [
        [of[it["ref"]] for it in event] for of, event in zip(pid_of, tracks)
    ],
    "Jet.Particles": [
        [[of[ref] for ref in it["refs"]] for it in event]
        for of, event in zip(pid_of, jets)
    ],
    "MCParticleCollection.daughters": [
        [[pdg[at] for at in indices[begin:end]] for begin, end in zip(begins, ends)]
        for pdg, begins, ends, indices in zip(*mc.values(), daughters)
    ],
    "SimTrackerHitCollection.particle": [
        [pdg[at] for at in indices] for pdg, indices in zip(mc["PDG"], hits)
    ],
}
print(json.dumps(followed))
