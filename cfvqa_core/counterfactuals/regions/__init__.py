from cfvqa_core.counterfactuals.record import REGIONS as REGIONS
