"""The figures that Alipour et al. (2021) published."""

NOTE = (
    "The paper's figures come from another model and other people, so compare patterns, not levels."
)

# Table 2: normalized accuracy of Baseline and of Counterfactual, by tested box.
ANSWER_CHANGE = {
    "min": {"Baseline": 0.5423, "Counterfactual": 0.6252},
    "mid": {"Baseline": 0.5629, "Counterfactual": 0.6638},
    "max": {"Baseline": 0.6291, "Counterfactual": 0.6601},
    "all": {"Baseline": 0.6130, "Counterfactual": 0.6698},
}
# Table 3: accuracy when the model is correct, when it is wrong, and normalized.
CORRECTNESS = {
    "CG-NoExp": (0.7042, 0.4560, 0.5801),
    "CG-RandIQ": (0.7826, 0.4630, 0.6228),
    "CF-HAT": (0.7314, 0.5448, 0.6381),
    "CF-AIAtt": (0.7716, 0.4281, 0.5998),
    "CF-AltImg": (0.8588, 0.4384, 0.6486),
}
