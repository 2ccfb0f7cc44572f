"""How often simulated recipes end in each status: python benchmarks/trials.py [--trials N]."""

import argparse
import random
from collections import Counter

from skeptic.trials.design import guard_recipe
from skeptic.trials.scores import Run, Standing

RIGHT, ABSTAINED, WRONG, CRASHED = Run("right"), Run("abstained"), Run("wrong"), Run(failure="the model crashed")


def useless(rng):
    """Both arms draw alike, and 7% of the control's runs crash."""
    treatment, control = rng.choices((RIGHT, ABSTAINED, WRONG), (5, 2, 3), k=2)
    return treatment, CRASHED if rng.random() < 0.07 else control


def one_of(*chances):
    return lambda rng: rng.choices([pair for _, *pair in chances], [chance for chance, *_ in chances])[0]


# Each has how a pair is drawn, the most pairs, and how many recipes share the trial.
CASES = {
    "useless, 7% crashes in one arm": (useless, 500, 1),
    "useless: gains 1 on 60%, loses 2 on 30%": (
        one_of((6, RIGHT, ABSTAINED), (3, WRONG, RIGHT), (1, RIGHT, RIGHT)),
        500,
        1,
    ),
    "gains 2 on 40%, loses 2 on 10%": (one_of((4, RIGHT, WRONG), (1, WRONG, RIGHT), (5, RIGHT, RIGHT)), 100, 1),
    "the same, among 10 recipes": (one_of((4, RIGHT, WRONG), (1, WRONG, RIGHT), (5, RIGHT, RIGHT)), 100, 10),
    "turns 30% from abstained to wrong": (one_of((3, WRONG, ABSTAINED), (7, RIGHT, RIGHT)), 100, 1),
    "changes nothing": (one_of((1, RIGHT, RIGHT)), 100, 1),
}


def simulate(draw, most, among, rng):
    """Looks after every pair. Only `proven` stops it, which is the most that repeated looks can do for a recipe."""
    standing, first = Standing(guard_recipe("B1", "simulated"), among), None
    for number in range(1, most + 1):
        standing.count(*draw(rng))
        status = standing.status
        if status == "proven":
            return status, number
        if status != "undecided" and not first:
            first = status, number
    return first or ("undecided", most)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    for name, case in CASES.items():
        rng = random.Random(name)
        results = [simulate(*case, rng) for _ in range(trials)]
        median = sorted(pairs for _, pairs in results)[trials // 2]
        print(f"{name}, up to {case[1]} pairs: {dict(Counter(status for status, _ in results))}, median {median} pairs")


if __name__ == "__main__":
    main()
