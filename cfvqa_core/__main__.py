"""`python -m cfvqa_core` is `cfvqa`."""

from cfvqa_core.cli import main

main()
