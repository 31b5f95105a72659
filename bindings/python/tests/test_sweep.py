import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pandas
import postroad
import pytest
from distributed import Client, LocalCluster

GRID = {
    "suites": ["classical", "partial:falcon-512"],
    "radios": ["its-g5", "lte-v2x"],
    "seeds": range(1, 5),
}
SETTINGS = {"vehicles": 10, "duration": 3}


@pytest.fixture(scope="module")
def local():
    return postroad.sweep(GRID, **SETTINGS)


def test_a_sweep_is_one_tidy_table(local):
    assert pandas.DataFrame(local).groupby(["suite", "radio"]).size().tolist() == [4] * 4


def test_a_sweep_resumes_and_a_file_says_the_same(local, tmp_path):
    postroad.sweep({**GRID, "seeds": [1]}, out=tmp_path, **SETTINGS)
    kept = {run: run.stat().st_mtime_ns for run in (tmp_path / "runs").iterdir()}
    (tmp_path / "sweep.toml").write_text(
        "[settings]\nvehicles = 10\nduration = 3\n[grid]\n"
        + "".join(f"{axis} = {list(values)}\n" for axis, values in GRID.items())
    )
    assert postroad.sweep(tmp_path / "sweep.toml", out=tmp_path) == local
    assert len(kept) == 4
    assert all(run.stat().st_mtime_ns == stamp for run, stamp in kept.items())


@pytest.mark.parametrize("kill", [False, True])
def test_two_dask_workers_give_the_local_table(local, tmp_path, kill):
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor() as background,
    ):
        victim = min(client.run(os.getpid).values())
        address = cluster.scheduler_address
        if kill:
            # A stopped worker keeps the runs that it is given, so the sweep cannot end before the kill.
            os.kill(victim, signal.SIGSTOP)
        sweep = background.submit(postroad.sweep, GRID, out=tmp_path, scheduler=address, **SETTINGS)
        if kill:
            while (
                len(list(tmp_path.glob("runs/*.json"))) < len(local) // 2 - 2 and not sweep.done()
            ):
                time.sleep(0.02)
            assert not sweep.done()
            os.kill(victim, signal.SIGKILL)
        assert sweep.result(timeout=300) == local
