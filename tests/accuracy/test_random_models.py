"""Seeded random graphs of all the operators, on every target, with the optimisations on and off."""

from collections import Counter

from tests.accuracy.sweep import flags_for, judge, write_models


def test_random_models_agree_with_the_exact_level_or_say_that_they_do_not(tmp_path):
    verdicts = {
        folder.name: judge(folder, *flags_for(int(folder.name)))
        for folder in write_models(tmp_path, 1000, 240)
    }
    assert not {seed: details for seed, (verdict, details) in verdicts.items() if verdict == "failed"}
    tally = Counter(verdict for verdict, _ in verdicts.values())
    assert tally["agrees"] >= 0.85 * len(verdicts), tally
    assert tally["overflowed"] + tally["refused"] <= 0.02 * len(verdicts), tally
