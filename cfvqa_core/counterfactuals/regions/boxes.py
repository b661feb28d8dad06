from cfvqa_core.counterfactuals.boxes import find_boxes as find_boxes
