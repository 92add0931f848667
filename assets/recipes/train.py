"""Trains a small model on four ranks, without a GPU. Rank 2 reads its batches from a slow disk.

python3 train.py FOLDER [fixed]
"""

import json
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch.profiler import ProfilerActivity, profile, record_function, schedule

RANKS = 4


def save(profiler: profile, path: Path) -> None:
    profiler.export_chrome_trace(str(path))
    trace = json.loads(path.read_text())
    # The other members name the machine and the folder.
    kept = ("schemaVersion", "distributedInfo", "baseTimeNanoseconds", "displayTimeUnit", "traceEvents")
    path.write_text(json.dumps({key: trace[key] for key in kept if key in trace}))


def train(rank: int, folder: Path, is_fixed: bool) -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method="tcp://127.0.0.1:29517", rank=rank, world_size=RANKS)
    layers = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10))
    model = torch.nn.parallel.DistributedDataParallel(layers)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    with profile(
        activities=[ProfilerActivity.CPU],
        schedule=schedule(wait=1, warmup=2, active=8),
        on_trace_ready=lambda profiler: save(profiler, folder / f"rank{rank}.json"),
    ) as profiler:
        for _ in range(11):
            with record_function("load_batch"):
                time.sleep(0.06 if rank == 2 and not is_fixed else 0.01)
                inputs, labels = torch.randn(128, 256), torch.randint(10, (128,))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs), labels).backward()
            optimizer.step()
            profiler.step()
    dist.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.spawn(train, args=(Path(sys.argv[1]), len(sys.argv) > 2), nprocs=RANKS)
