"""The kinds of VQA model. Each has a row here, and a file of its name with a class `Model`."""

from dataclasses import dataclass

SHORT_ANSWER_PROMPT = "{question}\nAnswer the question using a single word or phrase."


@dataclass(frozen=True)
class Kind:
    """What is known of a kind without importing its file, which may bring in torch."""

    architectures: str | None = None
    """A pattern for the architecture in a transformers config.json. The first row to fit is used."""
    methods: tuple[str, ...] = ()
    """Its own attention methods, the best first."""
    prompt: str | None = None
    version: int = 0
    """Raised whenever a fix changes the kind's results, so that those in the cache are not used."""

    @property
    def is_local(self) -> bool:
        """Whether cfvqa itself runs the weights. A function or an endpoint is someone else's code."""
        return self.architectures is not None


KINDS = {
    "blip": Kind("BlipForQuestionAnswering", methods=("gradient", "last-layer")),
    "vilt": Kind("ViltForQuestionAnswering", methods=("gradient", "last-layer"), version=1),
    "chat": Kind(
        "(?!Blip|T5|Bart).*ForConditionalGeneration", prompt=SHORT_ANSWER_PROMPT, version=2
    ),
    "endpoint": Kind(prompt=SHORT_ANSWER_PROMPT, version=2),
    "function": Kind(version=1),
}
