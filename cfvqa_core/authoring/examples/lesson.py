"""A lesson before the first episode, and then no examples."""

from cfvqa_core.authoring.examples.contract import Source

SOURCE = Source(lambda *_: (), looks=0, teaches=True)
