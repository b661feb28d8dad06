"""Check that a source of attention can be had."""

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.models.vqa.spec import ModelSpec


def mapped_images(dataset: Dataset) -> int:
    return len({item.image for item in dataset.mapped_items()})


def check_attention(
    user: str, attention: str, dataset: Dataset, model: ModelSpec, *, maps: int, instead: str
) -> None:
    """`user` needs the data set's maps on `maps` images, or the model's method of that name."""
    if attention == "human":
        if (have := mapped_images(dataset)) < maps:
            raise UserError(
                f"{user} needs human attention maps on at least {maps} of {dataset.name}'s images, "
                f"and {have} have one. Paint maps on the Attention page, or use the model's attention."
            )
    elif attention not in model.methods:
        raise UserError(
            f"{user} needs {attention} attention, which {model.name} does not give. "
            f"Use {instead} instead, which works with any model."
        )
