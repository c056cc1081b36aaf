import queue
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

pytest.importorskip("fastapi")
import textkin
from textkin.server import reloading
from textkin.server.access import Access
from textkin.server.app import create_app
from textkin.server.responder import Options
from textkin.server.service import Service

REFUND = {"texts": ["refund my money"]}


@pytest.fixture
def models(tiny_rows, tmp_path):
    """`old.kin` and `new.kin`, which share no label, by checksum."""
    texts, labels = tiny_rows
    made = [textkin.train(texts, labels), textkin.train(texts, [[n.upper()] for n in labels])]
    for name, model in zip(("old.kin", "new.kin"), made, strict=True):
        model.save(tmp_path / name)
    return {model.checksum: model for model in made}


@pytest.fixture
def start(serve_app, models, tmp_path):
    """Serves `live.kin`, which is at first a copy of `old.kin`."""
    with ExitStack() as stack:

        def start(watch=False):
            path, log = tmp_path / "live.kin", queue.SimpleQueue()
            if not path.exists():
                shutil.copy(tmp_path / "old.kin", path)
            reloader = reloading.Reloader(path, None, watch, log.put)
            service = Service(reloader.load(), Options(), example_texts=True)
            stack.enter_context(reloader.reloading(service))
            return SimpleNamespace(
                call=serve_app(create_app(service, Access())),
                path=path,
                reload=reloader.request,
                logged=lambda: log.get(timeout=120),
            )

        yield start


def test_a_hundred_swaps_under_load_drop_no_request_and_mix_no_models(start, models, tmp_path):
    live, done, seen = start(), threading.Event(), set()
    texts = ["refund my money", "password expired"]
    expected = {name: model.predict(texts).prediction for name, model in models.items()}

    def ask(copies):
        for _ in range(20_000):
            if copies:
                answer = live.call("/predict", {"texts": texts * copies}).json
                given = [row["prediction"] for row in answer["results"]]
                assert given == expected[answer["model"]] * copies
            else:
                answer = live.call("/explain", {"text": texts[0]}).json
                given = [answer["prediction"], answer["neighbors"][0]["label"]]
                assert given == [expected[answer["model"]][0]] * 2
            seen.add(answer["model"])
            if done.wait(0.005):
                return

    with ThreadPoolExecutor(3) as callers:
        asking = [callers.submit(ask, copies) for copies in (0, 1, 200)]
        try:
            for swap in range(1, 101):
                shutil.copy(tmp_path / ("old.kin", "new.kin")[swap % 2], live.path)
                live.reload()
                assert live.logged() == f"Reloaded {live.path}: model {list(models)[swap % 2]}."
        finally:
            done.set()
    assert [caller.exception() for caller in asking] == [None] * 3
    assert seen == set(models)
    assert live.call.metric('textkin_reloads_total{outcome="ok"}') == 100


@pytest.mark.parametrize("damage", [lambda p: p.write_bytes(p.read_bytes()[:-9]), "unlink"])
def test_a_damaged_file_leaves_the_old_model_serving(start, models, tmp_path, damage):
    live, (old, new) = start(), models
    damage(live.path) if callable(damage) else live.path.unlink()
    live.reload()
    assert live.logged().startswith(f"The reload failed, so model {old} still serves. ")
    assert live.call("/predict", REFUND).json["results"][0]["prediction"] == "billing"
    assert live.call.metric("textkin_reload_failed") == 1
    assert live.call.metric('textkin_reloads_total{outcome="failed"}') == 1
    shutil.copy(tmp_path / "new.kin", live.path)
    live.reload()
    live.logged()
    assert live.call.metric("textkin_reload_failed") == 0
    assert live.call.metric(f'textkin_model_info{{model="{new}"}}') == 1
    assert live.call("/model").json["classes"] == models[new].classes


def test_watching_follows_a_save_and_examples_that_come_late(start, models, tmp_path):
    live, (_, new) = start(watch=True), models

    def nearest():
        return live.call("/explain", {"text": "refund my money"}).json["neighbors"][0]["text"]

    assert nearest() is None
    (tmp_path / "old.examples.parquet").replace(tmp_path / "live.examples.parquet")
    live.logged()
    assert nearest() == "refund my money"
    models[new].save(live.path)
    while models[new].checksum not in live.logged():
        pass
    assert live.call("/predict", REFUND).json["results"][0]["prediction"] == ["BILLING"]


def test_watching_follows_a_link_that_is_pointed_elsewhere(start, models, tmp_path, symlink):
    symlink("old.kin", tmp_path / "live.kin")
    live = start(watch=True)
    symlink("new.kin", tmp_path / "next")
    (tmp_path / "next").replace(live.path)
    assert list(models)[1] in live.logged()


def test_a_file_that_is_still_being_copied_is_no_failure(start, models, tmp_path, monkeypatch):
    live, whole = start(watch=True), (tmp_path / "new.kin").read_bytes()
    finish_copying = SimpleNamespace(sleep=lambda _: live.path.write_bytes(whole))
    monkeypatch.setattr(reloading, "time", finish_copying)
    live.path.write_bytes(whole[:100])
    assert live.logged() == f"Reloaded {live.path}: model {list(models)[1]}."


def test_a_new_model_starts_its_own_recent_traffic(start, tmp_path):
    live = start()
    live.call("/predict", {"texts": ["zzzqx"]})
    for name, rate in (("old.kin", 1), ("new.kin", 0)):
        shutil.copy(tmp_path / name, live.path)
        live.reload()
        live.logged()
        assert live.call.metric("textkin_abstention_rate") == rate
    assert live.call.metric("textkin_texts_total") == 1
