import pickle
from pathlib import Path

import pytest

distributed = pytest.importorskip("distributed")

from textkin.batch import cluster  # noqa: E402
from textkin.batch.shard import Job, Shard, label_shard  # noqa: E402
from textkin.errors import InputError, TextkinError  # noqa: E402


def test_the_model_travels_without_example_texts(tickets_model, tickets):
    secret = tickets[0][0].encode()
    assert secret in pickle.dumps(tickets_model)
    assert secret not in pickle.dumps(cluster.ModelPlugin(tickets_model))


def test_a_worker_of_another_version_is_refused(tickets_model, monkeypatch):
    plugin = cluster.ModelPlugin(tickets_model)
    monkeypatch.setattr(cluster, "__version__", "99")
    with pytest.raises(TextkinError, match="has textkin 99"):
        plugin.setup(None)


@pytest.mark.not_under_wine("Dask waits for the coarse clock of Windows, which Wine lacks")
def test_a_running_cluster_loads_the_model_once_and_is_left_as_found(
    tickets_model, tickets_csv, tmp_path, monkeypatch
):
    loads, setup = [], cluster.ModelPlugin.setup
    monkeypatch.setattr(
        cluster.ModelPlugin, "setup", lambda self, worker: loads.append(setup(self, worker))
    )
    monkeypatch.chdir(tmp_path)
    shards = [Shard([str(tickets_csv)], Path(f"{number}.csv")) for number in range(3)]
    label_shard(tickets_model, Job(), Shard([str(tickets_csv)], Path("here.csv")))
    with distributed.LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as running:
        (worker,) = running.workers.values()
        before = set(worker.plugins)
        run = cluster.run_on_cluster(running.scheduler_address, tickets_model, Job(), shards, 1)
        assert len(list(run)) == 3
        assert (len(loads), set(worker.plugins)) == (1, before)
    assert {shard.output.read_bytes() for shard in shards} == {Path("here.csv").read_bytes()}


def test_a_malformed_address_gets_one_line(tickets_model):
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        next(cluster.run_on_cluster("no://where", tickets_model, Job(), [Shard([], None)], 1))
