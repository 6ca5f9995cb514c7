"""Times `import roo` beside its peers. `cargo xtask bench python` runs this.

Each time is the best of some runs in this process, from opening the file to having the
result. All sides have two threads, and must give the same values.
"""

import argparse
import json
import sqlite3
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import awkward as ak
import pandas as pd
import pyarrow
import pyarrow.parquet
import roo
import uproot
from hist import Hist

THREADS = 2


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The least seconds, and the result."""
    times = []
    for _ in range(repeats):
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def show(title: str, columns: list[str], rows: list[tuple[str, float, float]]) -> None:
    """Prints the seconds of a peer and of roo for each row."""
    print(f"\n| {title} | {' | '.join(columns)} | roo's speed |\n|---|---|---|---|")
    for name, theirs, ours in rows:
        print(f"| {name} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.2f}x |")


def events_of(path: Path, stream: str = "Events") -> roo.Stream:
    return roo.open(path, threads=THREADS, progress=False)[stream]


def jets_by_uproot(path: Path, members: list[str], threads: int) -> ak.Array:
    with uproot.open(path) as file, ThreadPoolExecutor(threads) as pool:
        pools = {"decompression_executor": pool, "interpretation_executor": pool}
        names = [f"Jet_{member}" for member in members]
        return file["Events"].arrays(names, **(pools if threads > 1 else {})).Jet_pt


def jets(ours: Path, roots: list[Path], repeats: int) -> None:
    def read(path: Path) -> tuple[float, Any]:
        return timed(lambda: events_of(path)["Jet"], repeats)

    seconds, wanted = read(ours)
    check = partial(ak.array_equal, ak.flatten(wanted.pt))
    pyarrow.set_cpu_count(THREADS)
    rows = []
    for dictionary in (True, False):
        path = ours.with_name("jets.parquet")
        table = pyarrow.table(events_of(ours).select("Jet"))
        pyarrow.parquet.write_table(
            table, path, compression="zstd", use_dictionary=dictionary
        )
        theirs, table = timed(partial(pyarrow.parquet.read_table, path), repeats)
        assert check(ak.flatten(ak.from_arrow(table).Jet.pt))
        name = f"pyarrow, Parquet zstd, {'with' if dictionary else 'no'} dictionary"
        rows.append((name, theirs, seconds))
        path.unlink()
    in_place = []
    for path in roots:
        works = [partial(jets_by_uproot, path, wanted.fields, n) for n in (1, THREADS)]
        theirs, pt = min((timed(work, repeats) for work in works), key=lambda it: it[0])
        same_file, same_jets = read(path)
        assert check(ak.flatten(pt)) and check(ak.flatten(same_jets.pt))
        rows.append((f"uproot, {path.name}", theirs, seconds))
        in_place.append((path.name, theirs, same_file))
    show("Seconds to read Jet", ["the peer", "roo on its own file"], rows)
    show("Seconds to read Jet from ROOT files", ["uproot", "roo"], in_place)


def hist_like_command(path: Path, words: list[str]) -> Hist[Any]:
    arguments: dict[str, Any] = {"bins": 100, "define": {}}
    for word in words[1:]:
        option, value = word.removeprefix("--").replace("y-", "y_", 1).split("=", 1)
        if option == "define":
            name, expression = value.split("=", 1)
            arguments["define"][name.strip()] = expression
        elif option.endswith("range"):
            arguments[option] = tuple(map(float, value.split(":")))
        else:
            arguments[option] = int(value) if option.endswith("bins") else value
    return events_of(path).hist(words[0], **arguments)


def queries(
    program: Path, ours: Path, all_words: list[list[str]], repeats: int
) -> None:
    rows = []
    for number, words in enumerate(all_words, 1):
        options = ["--bins=100", "--json", f"--threads={THREADS}"]
        command = [str(program), "hist", str(ours), "Events", *words, *options]
        theirs, printed = timed(partial(subprocess.check_output, command), repeats)
        seconds, histogram = timed(partial(hist_like_command, ours, words), repeats)
        values = json.loads(printed)["storage"]["values"]
        assert histogram.values(flow=True).tolist() == values
        rows.append((f"Query {number}", theirs, seconds))
    show("Seconds", ["roo hist", "Python"], rows)


def frame_by_sql(path: Path, table: str) -> pd.DataFrame:
    with closing(sqlite3.connect(path)) as connection:
        return pd.read_sql(f"SELECT * FROM {table}", connection)


def frame_by_roo(path: Path, table: str) -> pd.DataFrame:
    return events_of(path, table).to_pandas()


def tables(databases: list[Path], repeats: int) -> None:
    rows = []
    for path in databases:
        table = f"Bench_{path.stem}"
        sqlite = path.with_suffix(".sqlite")
        theirs, wanted = timed(partial(frame_by_sql, sqlite, table), repeats)
        seconds, frame = timed(partial(frame_by_roo, path, table), repeats)
        assert list(frame) == list(wanted) and (frame.Id == wanted.Id).all()
        rows.append((f"{path.stem}, {len(frame)} rows", theirs, seconds))
    show("Seconds for a table of Cyclus's", ["read_sql", "to_pandas"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path, help="the ADL sample, imported")
    parser.add_argument("--root", type=Path, nargs="*", help="the same as ROOT files")
    parser.add_argument("--command", type=Path, help="the program roo")
    parser.add_argument("--queries", type=json.loads, help="arguments of roo hist")
    parser.add_argument("--cyclus", type=Path, nargs="*", help="WORKLOAD.h5")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.root:
        jets(given.events, given.root, given.repeats)
    if given.queries:
        queries(given.command, given.events, given.queries, given.repeats)
    if given.cyclus:
        tables(given.cyclus, given.repeats)


if __name__ == "__main__":
    main()
