"""The organiser's own texts: one for everyone, or one for each language."""

from collections.abc import Sequence

Text = str | dict[str, str]


def in_language(text: Text, language: str, default: str) -> str:
    """A text that lacks `language` is given in the study's `default` one."""
    if isinstance(text, str):
        return text
    return text.get(language) or text.get(default) or next(iter(text.values()), "")


def check_text(text: Text, languages: Sequence[str], longest: int, where: str) -> None:
    """Raise a ValueError that starts with `where`, unless everyone in the study can be shown it."""
    versions = [text] if isinstance(text, str) else list(text.values())
    if not all(version.strip() for version in versions):
        raise ValueError(f"{where}: the text is empty. Write something there.")
    if any(len(version) > longest for version in versions):
        raise ValueError(f"{where}: shorten the text to {longest:,} characters.")
    if isinstance(text, str):
        return
    missing = [language for language in languages if language not in text]
    unused = [language for language in text if language not in languages]
    if missing and unused:
        raise ValueError(
            f"{where}: it has a text in {unused[0]!r}, which is not in languages, and none in "
            f'{missing[0]!r}. Add {missing[0]} = "...", or correct languages.'
        )
    if languages[0] in missing:
        raise ValueError(
            f'{where}: add {languages[0]} = "...", since that is the study\'s first language.'
        )
