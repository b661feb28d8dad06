"""A participant's whole visit, in one browser component. The routes check who they are."""

from cfvqa_core.web.participant.page import participant

participant()
