"""Commits wait for each other only while there are many suggestions."""

import pytest

from autocomplete.server import pacing


@pytest.mark.parametrize(("suggestions", "delay"), [(1999, 0), (2000, 0.025)])
def test_commits_wait_together_only_in_a_busy_worker(monkeypatch, suggestions, delay):
    now = [0.0]
    monkeypatch.setattr(pacing, "monotonic", lambda: now[0])
    pacer = pacing.Pacer()
    pacer.suggestions, now[0] = suggestions, 1
    assert [pacer.delay(), pacer.delay()] == [delay, delay]
    now[0] = 2
    assert pacer.delay() == 0
