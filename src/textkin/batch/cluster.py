"""Labels shards on Dask, which does the scheduling and reruns a dead worker's tasks."""

import logging
import os
import pickle
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from textkin import __version__, progress
from textkin.batch.folder import Outcomes
from textkin.batch.shard import Job, Shard, Tally, label_shard
from textkin.errors import InputError, MissingExtraError, TextkinError
from textkin.kernels.threads import thread_count
from textkin.model.model import Model

try:
    import distributed
except ImportError:
    raise MissingExtraError.of("--cluster", "cluster") from None

# A terminal sends Ctrl-C to local workers too, and each would print a traceback.
_IGNORE_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"


class ModelPlugin(distributed.WorkerPlugin):
    """Gives each worker the model once, those that join or restart later included."""

    def __init__(self, model: Model) -> None:
        self._version, self._pickled = __version__, pickle.dumps(model.without_examples())

    def setup(self, worker: Any) -> None:
        if self._version != __version__:
            raise TextkinError(
                f"A worker has textkin {__version__}, not {self._version}. Install the same one."
            )
        self.model: Model = pickle.loads(self._pickled)
        del self._pickled


def run_on_cluster(
    address: str, model: Model, job: Job, shards: Sequence[Shard], n_jobs: int | None
) -> Outcomes:
    """`n_jobs` is the number of workers of a "local" cluster, and else the threads of a task."""
    if not shards:
        return
    threads = 1 if address == "local" else n_jobs or 1
    with _connect(address, min(thread_count(n_jobs), len(shards))) as client:
        plugin = f"textkin-{uuid.uuid4().hex}"
        try:
            _install(client, model, plugin)
            tasks = {
                client.submit(_on_worker, plugin, job, _absolute(s), threads, pure=False): s
                for s in shards
            }
            progress.report("Labelling files", 0, len(shards))
            for done, task in enumerate(distributed.as_completed(tasks, loop=client.loop), 1):
                progress.report("Labelling files", done, len(shards))
                yield tasks[task], _outcome(task)
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(plugin)


@contextmanager
def _connect(address: str, workers: int) -> Iterator[Any]:
    with ExitStack() as stack:
        scheduler: Any = address
        if address == "local":
            # With no address at all, Dask would still serve HTTP on port 8787.
            scheduler = stack.enter_context(
                distributed.LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    preload=_IGNORE_CTRL_C,
                    silence_logs=logging.CRITICAL,
                )
            )
        try:
            client = distributed.Client(scheduler, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({error}). "
                "Give its address, such as tcp://scheduler:8786, or local."
            ) from error
        yield stack.enter_context(client)


def _install(client: Any, model: Model, name: str) -> None:
    try:
        client.register_plugin(ModelPlugin(model), name=name)
    except ImportError as error:
        raise TextkinError(
            f"The workers cannot load the model ({error}). Install textkin on each."
        ) from error


def _absolute(shard: Shard) -> Shard:
    """Workers have working folders of their own."""
    return Shard(list(map(os.path.abspath, shard.inputs)), shard.output and shard.output.absolute())


def _on_worker(plugin: str, job: Job, shard: Shard, n_jobs: int) -> Tally | TextkinError:
    model = distributed.get_worker().plugins[plugin].model  # type: ignore[attr-defined]
    try:
        return label_shard(model, job, shard, n_jobs)
    except TextkinError as error:  # Raised, it would be logged with a traceback as well.
        return error.with_traceback(None)


def _outcome(task: Any) -> Tally | BaseException:
    try:
        outcome: Tally | TextkinError = task.result()
    except distributed.KilledWorker:
        return TextkinError("Every worker that took it died. Give the workers more memory.")
    except Exception as error:
        return error
    return outcome
