"""No examples."""

from cfvqa_core.authoring.examples.contract import Source

SOURCE = Source(lambda *_: (), looks=0)
