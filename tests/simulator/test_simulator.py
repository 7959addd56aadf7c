"""The fixed set of seeds, and that the simulator can be trusted: it repeats, and it finds bugs."""

import gc
import json
import os
import shlex
import subprocess
import sys
from collections import Counter

import pytest

from tests.simulator.planted_bugs import BUGS
from tests.simulator.rare_states import Rare
from tests.simulator.routing import UNROUTED_SEEDS
from tests.simulator.run import Outcome
from tests.simulator.seeds import LONG_RUN, Totals, run_seed
from tests.simulator.world import World

FIXED_SEEDS = range(100)
# Add each seed that fails. A change to the code changes a seed's run, so keep a plain test too.
ONCE_FAILED = (*UNROUTED_SEEDS, 352, 618, 741, 1205, 3553, 9720)
SEEDS_TO_FIND_A_BUG = 200


def command(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "tests.simulator", *arguments],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )


@pytest.mark.parametrize("seed", sorted({*FIXED_SEEDS, *ONCE_FAILED}))
def test_a_seed_keeps_every_promise(seed):
    outcome = run_seed(seed)
    assert outcome.problem is None
    assert outcome.hands
    assert outcome.faults.total() >= 10


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_found(bug):
    outcomes = (run_seed(seed, bug) for seed in range(SEEDS_TO_FIND_A_BUG))
    found = next(outcome for outcome in outcomes if outcome.problem)
    assert run_seed(found.seed).problem is None


def test_seeds_give_the_same_runs_in_any_process_and_other_seeds_do_not():
    here, other = Totals(), Totals()
    for seed in range(8):
        here.add(run_seed(seed, say=lambda line: None))
    other.add(run_seed(8))
    for hash_seed, jobs in ("1", "1"), ("2", "2"):
        ran = command("--seeds", "0:8", "--json", "--jobs", jobs, PYTHONHASHSEED=hash_seed)
        assert (ran.returncode, ran.stderr) == (0, "")
        assert json.loads(ran.stdout) == here.as_json()
    assert here.as_json()["trace"] != other.as_json()["trace"]


def test_a_failure_gives_a_command_that_replays_it_with_a_trace():
    ran = command("--seeds", "0:1", "--json", "--plant", "answer-before-commit")
    [failure] = json.loads(ran.stdout)["failures"]
    make, target, arguments = shlex.split(failure["replay"])
    replayed = command(*arguments.removeprefix("ARGS=").split())
    assert (make, target, ran.returncode, replayed.returncode) == ("make", "simulate", 1, 1)
    story, _, _ = replayed.stdout.partition(failure["problem"])
    assert "event 1: table_opened" in story
    assert story.splitlines()[-1].split()[1] == "monitor"


def test_runs_do_not_pile_up_in_memory():
    gc.collect()
    for seed in range(3):
        run_seed(seed)
    assert sum(type(each) is World for each in gc.get_objects()) <= 1


def test_a_long_run_fails_if_it_never_reaches_a_rare_state():
    totals, reached = Totals(), Counter(set(Rare) - {Rare.JACKPOT})
    for seed in range(LONG_RUN):
        assert totals.passed
        totals.add(Outcome(seed, None, 1, Counter(), reached, ""))
    assert (totals.passed, totals.unreached) == (False, [Rare.JACKPOT])


def test_a_range_with_no_seed_is_wrong_usage():
    ran = command("--seeds", "5:5")
    assert ran.returncode == 2
    assert "'5:5' is not A:B with A less than B" in ran.stderr
