"""The members of the default model. A new one is one file here, and one line in this list."""

from textkin.classifiers.members.base import Member
from textkin.classifiers.members.bayes import NaiveBayes
from textkin.classifiers.members.class_sizes import ClassSizes
from textkin.classifiers.members.neighbors import EmbeddingNeighbors, WordNeighbors
from textkin.classifiers.members.svm import (
    EmbeddingSVM,
    EmbeddingSVMWithoutPool,
    WordSVM,
    WordSVMWithoutPool,
)

MEMBERS: list[Member] = [
    WordSVM(),
    NaiveBayes(),
    EmbeddingSVM(),
    WordSVMWithoutPool(),
    EmbeddingSVMWithoutPool(),
    ClassSizes(),
    WordNeighbors(),
    EmbeddingNeighbors(),
]
