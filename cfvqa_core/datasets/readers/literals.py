"""Lists and records that JSON, Python, NumPy or R printed into a cell of text."""

import ast
import json
import re
import warnings

from cfvqa_core.base.errors import UserError

MAX_LENGTH = 200_000  # characters outside quotes; parsing takes hundreds of bytes for each
_STRING = r"""b?'(?:[^'\\]++|\\.)*+'|b?"(?:[^"\\]++|\\.)*+\""""
_OPENING = re.compile(r"""(array\(|c\(|list\(|[\[({]\s*)+(b?['"]|np\.)|(array\(\[|c\()[\d-]""")
# NumPy leaves the commas out, and Python would join 'a' 'b' into one word.
_VALUE_AND_GAP = re.compile(rf"""({_STRING}|[\w.\]}})])(\s+(?=[\w'"\[{{.-]))?""", re.DOTALL)
_NUMBERS = re.compile(r"(\s*+(-?[\d.]++(e[-+]?\d+)?|nan))+\s*")
_MISSING_NAMES = ("nan", "NaN", "NA", "null")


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
