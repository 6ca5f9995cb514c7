"""Compares root-reader's values with uproot's.

Standard input is JSON: {file: {tree: {branch: [entry, ...]}}}. The output has a line for each
branch that uproot lists in those trees: `same`, `differs` or `unreadable` (by uproot), then its name.
"""

import json
import math
import sys
from collections import Counter
from pathlib import Path

import awkward as ak
import uproot

# uproot unpacks these with other arithmetic than ROOT's, so their last bits may differ.
PACKED = ("Double32_t", "Float16_t", "quant")


def same(ours, theirs, tolerance):
    if isinstance(theirs, dict):
        theirs = {
            name: value for name, value in theirs.items() if not name.startswith("@")
        }
        for base in [name for name in theirs if name.startswith(":_")]:
            theirs |= theirs.pop(base)
        return ours.keys() == theirs.keys() and all(
            same(ours[k], theirs[k], tolerance) for k in ours
        )
    if isinstance(theirs, (list, tuple)):
        ours = list(ours.values()) if isinstance(ours, dict) else ours
        return len(ours) == len(theirs) and all(
            same(a, b, tolerance) for a, b in zip(ours, theirs)
        )
    if isinstance(theirs, float):
        ours = float(ours)
        if math.isnan(theirs):
            return math.isnan(ours)
        return math.isclose(ours, theirs, rel_tol=tolerance, abs_tol=tolerance)
    return ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)


def member(value, path):
    if not path:
        return value
    return (
        [member(item, path) for item in value]
        if isinstance(value, list)
        else member(value[path[0]], path[1:])
    )


def branches(tree):
    """Yields each name that holds data, its path in our records, its type, and a way to read it."""
    if not isinstance(tree, uproot.TTree):
        for name in tree.keys(recursive=False):
            yield name, [name], name, lambda name=name: tree[name].array()
        return
    uses = Counter()
    for top in tree.branches:
        root = top.name.removesuffix(".")
        uses[root] += 1
        ours = root if uses[root] == 1 else f"{root}_{uses[root]}"
        for branch in [top, *top.values(recursive=True)]:
            if not branch.branches:
                below = branch.name.removeprefix(root + ".").split("[")[0].split(".")
                yield (
                    branch.name,
                    [ours] + (below if top.branches else []),
                    branch.typename,
                    branch.array,
                )


for path, our_trees in json.load(sys.stdin).items():
    file = uproot.open(path)
    for tree in our_trees:
        for name, place, type_name, read in branches(file[tree]):
            label = f"{Path(path).name}:{tree}:{name}"
            try:
                theirs = ak.to_list(read())
            except Exception:  # noqa: BLE001
                print("unreadable", label)
                continue
            tolerance = 1e-6 if any(word in type_name for word in PACKED) else 0
            try:
                ours = member(our_trees[tree], place)
                agrees = same(ours, theirs, tolerance)
            except (KeyError, TypeError, AttributeError) as error:
                ours, agrees = repr(error), False
            print("same" if agrees else "differs", label)
            if not agrees:
                print(
                    f"{label}\n  ours:   {ours!s:.200}\n  theirs: {theirs!s:.200}",
                    file=sys.stderr,
                )
