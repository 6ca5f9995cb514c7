"""adl_duckdb.py EVENTS.parquet THREADS REPEATS

Queries 1, 2 and 4 of adl-bench.cc in DuckDB, with the same lines of output.
"""

import json
import sys
import time

import duckdb

QUERIES = {
    1: ("SELECT MET_pt AS x FROM events", 0, 200),
    2: ("SELECT unnest(Jet).pt AS x FROM events", 15, 115),
    4: (
        "SELECT MET_pt AS x FROM events WHERE len(list_filter(Jet, lambda j: j.pt > 40)) >= 2",
        0,
        200,
    ),
}


def run(
    path: str, threads: int, values: str, low: int, high: int
) -> tuple[float, list[int]]:
    database = duckdb.connect(config={"threads": threads})
    start = time.perf_counter()
    database.read_parquet(path).create_view("events")
    slot = f"least(greatest(floor((x::DOUBLE - {low}) * {100 / (high - low)}) + 1, 0), 101)::INT"
    counts = dict(
        database.sql(f"SELECT {slot}, count(*) FROM ({values}) GROUP BY 1").fetchall()
    )
    return time.perf_counter() - start, [counts.get(at, 0) for at in range(102)]


for query, definition in QUERIES.items():
    seconds, counts = min(
        run(sys.argv[1], int(sys.argv[2]), *definition) for _ in range(int(sys.argv[3]))
    )
    print(
        json.dumps(
            {
                "setting": "duckdb",
                "query": query,
                "seconds": seconds,
                "counts": [counts],
            }
        )
    )
