"""How the benchmarks' players bet: 10 to 15 actions in a six-player hand, at fixed limit."""

from random import random

FOLDS = 0.58  # of the turns that face a bet
RAISES = 0.11


def raises() -> bool:
    return random() < RAISES


def folds() -> bool:
    return random() < FOLDS
