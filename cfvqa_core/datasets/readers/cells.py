"""What a cell holds: text, a marker for no value, or a list as JSON, Python, NumPy or R prints it."""

import ast
import datetime
import json
import re
import unicodedata
import warnings

from cfvqa_core.base.errors import UserError

# Those of R, pandas, databases and Excel. "None" is not one: it is an answer to "How many?".
MISSING = frozenset(
    """NA N/A n/a NaN nan -NaN -nan <NA> NaT NULL null \\N #N/A #NA #VALUE! #REF! #DIV/0! #NAME? #NUM!
    #NULL! #SPILL! #CALC! #NV #WERT! #BEZUG! #N/D""".split()
)
_INVISIBLE = str.maketrans({"\xa0": " ", "\u200b": None, "\ufeff": None})
MAX_LENGTH = 200_000  # characters outside quotes; parsing takes hundreds of bytes for each
_STRING = r"""b?'(?:[^'\\]++|\\.)*+'|b?"(?:[^"\\]++|\\.)*+\""""
_OPENING = re.compile(r"""(array\(|c\(|list\(|[\[({]\s*)+(b?['"]|np\.)|(array\(\[|c\()[\d-]""")
# NumPy leaves the commas out, and Python would join 'a' 'b' into one word.
_VALUE_AND_GAP = re.compile(rf"""({_STRING}|[\w.\]}})])(\s+(?=[\w'"\[{{.-]))?""", re.DOTALL)
_NUMBERS = re.compile(r"(\s*+(-?[\d.]++(e[-+]?\d+)?|nan))+\s*")
_MISSING_NAMES = ("nan", "NaN", "NA", "null")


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


def listed(cell: object) -> list[object]:
    """A cell's values, from a list or from between bars. The bars of |x| divide nothing."""
    value = parsed(cell)
    if isinstance(value, str) and not value.startswith("|"):
        return list(value.split("|"))
    return list(value) if isinstance(value, list | tuple) else [value]


def parsed(value: object) -> object:
    """The list or record that a text spells. Any other value is given back as it is."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    is_bracketed = text.startswith("[") and text.endswith("]")
    if not (is_bracketed or _OPENING.match(text)):
        return value
    if len(text) > MAX_LENGTH and len(re.sub(_STRING, "", text)) > MAX_LENGTH:
        raise UserError("A cell holds too long a list. Shorten it.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        return _python(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if _OPENING.match(text) or "..." in text:
            raise UserError(
                f"The list {text[:40]!r} is cut short or cannot be read. Write it as JSON."
            ) from None
    inner = text[1:-1]
    return inner.split() if _NUMBERS.fullmatch(inner) else inner.split(",")


def _python(text: str) -> object:
    with_commas = _VALUE_AND_GAP.sub(lambda found: found[1] + ("," if found[2] else ""), text)
    with warnings.catch_warnings(action="ignore"):
        return _evaluated(ast.parse(with_commas, mode="eval").body)


def _evaluated(node: ast.expr | None) -> object:
    """As `ast.literal_eval`, with NumPy's and R's wrappers. Nothing is run."""
    match node:
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Call(ast.Name("c"), items):
            return [_evaluated(item) for item in items]
        case ast.Dict(keys, values):
            return dict(zip(map(_evaluated, keys), map(_evaluated, values), strict=True))
        case ast.Call(ast.Name("array" | "list") | ast.Attribute(ast.Name("np")), [inner]):
            return _evaluated(inner)
        case ast.Name(name) if name in _MISSING_NAMES:
            return None
        case ast.Constant(value) if value is not Ellipsis:
            return value
        case ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError
