from cfvqa_core.api.counterfactuals import make_edits as make_edits
