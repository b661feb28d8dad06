"""The rules that every built study must follow."""

EXAMPLES = {"none": 0, "lesson": 0, "own": 0, "heatmap": 1}


def check_protocol(study):
    everything, pool = list(study.by_id.values()), study.episodes.pool
    assert len(pool) == study.settings.pool and abs(sum(2 * each.outcome - 1 for each in pool)) <= 1
    assert len(study.episodes.practice) == 2
    study.check_images()
    lesson = study.manifest.lesson
    taught_on = {*(e.source for e in lesson.panels), *lesson.learnt_from} if lesson else set()
    assert taught_on.isdisjoint(each.test.source for each in everything)
    for episode in everything:
        for code, examples in episode.examples.items():
            assert len(examples) == EXAMPLES.get(study.settings.group_table[code].examples, 2)
            shown = [panel.image for panel in (episode.original, *examples, episode.test)]
            assert len(set(shown)) == len(shown) == 2 + len(examples) <= 4
        others = [panel for other in everything if other is not episode for panel in other.panels]
        assert episode.test.source not in {panel.source for panel in others}
        if episode.tested_box:
            assert episode.truth is None and episode.outcome == (
                episode.test.answer != episode.original.answer
            )
        else:
            assert episode.outcome == (episode.test.answer == episode.truth)
