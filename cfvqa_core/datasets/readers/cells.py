"""A cell's value as text, and the markers that stand for no value."""

import datetime
import unicodedata

# Those of R, pandas, databases and Excel. "None" is not one: it is an answer to "How many?".
MISSING = frozenset(
    """NA N/A n/a NaN nan -NaN -nan <NA> NaT NULL null \\N #N/A #NA #VALUE! #REF! #DIV/0! #NAME? #NUM!
    #NULL! #SPILL! #CALC! #NV #WERT! #BEZUG! #N/D""".split()
)
_INVISIBLE = str.maketrans({"\xa0": " ", "\u200b": None, "\ufeff": None})


def text_of(value: object) -> str:
    """As a person who typed it would have written it."""
    match value:
        case str():
            return _cleaned(value)
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return str(int(value)) if value.is_integer() else f"{value:.15g}"
        case datetime.time(second=0):
            return f"{value.hour}:{value.minute:02}"
        case datetime.datetime(hour=0, minute=0, second=0):
            return value.date().isoformat()
    return str(value)


def present(value: object) -> str:
    """The value's text, or nothing if it marks a missing value."""
    text = text_of(value)
    return "" if text in MISSING else text


def _cleaned(text: str) -> str:
    text = text.replace("\0", "")
    if not text.isascii():
        # JSON can spell half of a character, which no file or page could then hold.
        text = text.encode(errors="replace").decode()
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return text.strip()
