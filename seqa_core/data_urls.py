"""Bytes as an address that a page or a request can hold."""

import base64


def data_url(content: bytes, media_type: str) -> str:
    """The content in base64, behind its media type.

    >>> data_url(b"hi", "text/plain")
    'data:text/plain;base64,aGk='
    """
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
