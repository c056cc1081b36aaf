import pytest


@pytest.fixture
def tiny(tmp_path, make_tiny):
    return make_tiny(tmp_path / "tiny")


@pytest.fixture
def publish(tmp_path, monkeypatch, make_tiny):
    """Puts a commit of own/tiny at the head of a private Hugging Face cache, offline."""
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub" / "models--own--tiny"

    def publish(seed):
        commit = str(seed) * 40
        tiny = make_tiny(repository / "snapshots" / commit, seed)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)
        return tiny

    return publish
