from cfvqa_core.models.vqa.answer import ModelError, about_image, quote  # noqa: F401
