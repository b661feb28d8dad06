"""Where `describe_plan` was, until the form imports it from reporting.plans."""

from cfvqa_core.reporting.plans import describe_plan

__all__ = ["describe_plan"]
