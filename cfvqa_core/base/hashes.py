"""Name things by their content."""

import hashlib


def digest(*parts: object, length: int = 32) -> str:
    """A stable hexadecimal hash of bytes, and of anything else by its text."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else str(part).encode(errors="surrogatepass")
        hashed.update(len(data).to_bytes(8, "big") + data)
    return hashed.hexdigest()[:length]
