from cfvqa_core.models.vqa.answer import Answer  # noqa: F401
from cfvqa_core.models.vqa.model import VQAModel  # noqa: F401
from cfvqa_core.models.vqa.spec import ModelSpec as ModelInfo  # noqa: F401
