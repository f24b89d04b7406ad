"""Commits wait for each other only while there are many suggestions."""

import asyncio

import pytest

from autocomplete.server import pacing


@pytest.mark.parametrize(("suggestions", "waits"), [(1999, False), (2000, True)])
def test_commits_wait_together_only_in_a_busy_worker(monkeypatch, suggestions, waits):
    now = [0.0]
    monkeypatch.setattr(pacing, "monotonic", lambda: now[0])

    async def done_at_once(pacer):
        commits = [asyncio.create_task(pacer.wait_for_other_commits()) for _ in range(3)]
        await asyncio.sleep(0)
        done = [each.done() for each in commits]
        await asyncio.gather(*commits)
        return done

    async def run():
        pacer = pacing.Pacer()
        pacer.suggestions, now[0] = suggestions, 1
        assert await done_at_once(pacer) == [not waits] * 3
        now[0] = 2
        assert await done_at_once(pacer) == [True] * 3

    asyncio.run(run())
