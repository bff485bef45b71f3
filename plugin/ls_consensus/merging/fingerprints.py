"""What a value in a task's data says about the task, without what differs between copies of it."""

import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

import msgspec

_ADDRESS_STARTS = ("http://", "https://", "/", "upload/")
# Label Studio files an upload under its project's id, and puts eight random digits before its name.
_UPLOAD = re.compile(r"(?:^|/data/|[?&]filepath=/?)upload/\d+/(?:[0-9a-f]{8}-)?([^?&]+)")
# The parameters that sign a URL on S3, CloudFront and Google Cloud. Others, such as `id`, name the file.
_SIGNING = re.compile(
    r"x-(amz|goog)-.*|signature|expires|awsaccesskeyid|googleaccessid|key-pair-id|policy|response-.*|token",
    re.IGNORECASE,
)
# Azure's are so short that they count only beside its `sig`.
_AZURE_SIGNING = re.compile(r"sig|s[eiprstv]|s[ip]p|spr|srt|ses|sk[a-z]+|rsc[a-z]")


def fingerprint(value: Any) -> str:
    """Equal for copies of a value, whichever project, format or moment they were exported from."""
    if isinstance(value, str):
        return _without_location(value) if value.startswith(_ADDRESS_STARTS) else value
    if isinstance(value, list):
        return msgspec.json.encode(list(map(fingerprint, value))).decode()
    if isinstance(value, dict):
        return msgspec.json.encode({key: fingerprint(value[key]) for key in sorted(value)}).decode()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def _without_location(address: str) -> str:
    if upload := _UPLOAD.search(unquote(address)):
        return f"upload/{upload[1]}"
    path, _, query = address.partition("?")
    if not query or " " in address:
        return address
    parameters = parse_qsl(query, keep_blank_values=True)
    is_azure = any(name == "sig" for name, _ in parameters)
    kept = [
        (name, value)
        for name, value in parameters
        if not (_SIGNING.fullmatch(name) or (is_azure and _AZURE_SIGNING.fullmatch(name)))
    ]
    return f"{path}?{urlencode(kept)}" if kept else path
