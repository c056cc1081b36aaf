import re
from dataclasses import fields
from inspect import signature

import pytest

import textkin
from textkin.classifiers.settings import METHODS, Settings
from textkin.cli import options
from textkin.cli.commands.train import train
from textkin.terms.scores import SCORES

SETTINGS = {name: each.default for name, each in signature(Settings.parse).parameters.items()}


def test_help_names_every_method_and_score():
    assert re.split(", | or ", options.METHOD_NAMES) == list(METHODS)
    assert re.split(", | or ", options.SCORE_NAMES) == list(SCORES)


@pytest.mark.parametrize("front_end", [train, textkin.train, textkin.TextClassifier])
def test_each_way_to_train_offers_every_setting_with_its_default(front_end):
    offered = {name: each.default for name, each in signature(front_end).parameters.items()}
    if front_end is train:
        offered |= {field.name: field.default for field in fields(options.TextFeatures)}
    assert SETTINGS.items() <= offered.items()
