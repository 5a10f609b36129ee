"""Decide every row of some Parquet files on Ray Data: `python ray_backfill.py PROGRAM IN OUT`.

On a cluster, PROGRAM must be a path that every node can read. A bundle spares each the encoder's download.
"""

import sys

import ray

import adjudge

program, source, target = sys.argv[1:]
ray.init(include_dashboard=False)


class Decide(adjudge.Batch):
    """Ray keeps an instance of a class alive in each worker, so the program is loaded once there."""

    def __init__(self) -> None:
        super().__init__(program, lm="none")


rows = ray.data.read_parquet(source)
rows.map_batches(Decide, batch_size=1024, compute=ray.data.ActorPoolStrategy(min_size=1)).write_parquet(
    target
)
