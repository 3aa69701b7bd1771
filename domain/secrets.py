"""Masking of well-known secrets before they are stored.

A mask is one bare word, such as MASKED_GITHUB_TOKEN, and no match takes in a quote or half an escape, so raw JSON and
YAML stay parseable. Hooks import this module: it needs only `re`, and a pattern is compiled when its marker is seen.
Every repeat is bounded or cannot be entered twice over the same text, which keeps the time linear.
"""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A token starts a word, or follows a JSON escape, a percent escape or a terminal colour.
_START = r"(?:(?<![A-Za-z0-9\\])|(?<=\\[nrt\\])|(?<=\\u[0-9A-Fa-f]{4})|(?<=%[0-9A-Fa-f]{2})|(?<=[\[;\d]\dm)|(?<=\[m))"
_NOT_PROSE = r"(?=[\w.~+/-]{0,200}\d|[A-Za-z]{24})"
_NOT_SLUG = r"(?!(?:[a-z]{1,12}-){3})"

# kind, the markers of which one must be in the text, pattern
_TOKENS = (
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}"),
    ("GitHub token", ("github_pat_",), r"github_pat_[A-Za-z0-9]{20}\w{2,}"),
    ("GitLab token", ("glpat-", "gldt-", "glrt-", "glptt-"), r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("AWS access key", ("AKIA", "ASIA"), r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{15,}"),
    ("Anthropic key", ("sk-ant-",), rf"sk-ant-{_NOT_SLUG}[\w-]{{24,}}"),
    ("OpenAI key", ("sk-",), rf"sk-(?:(?:proj|svcacct|admin)-{_NOT_SLUG}[\w-]{{32,}}|[A-Za-z0-9]{{32,}})"),
    ("Google key", ("AIza", "GOCSPX-", "ya29."), r"AIza[\w-]{35,}|GOCSPX-[\w-]{28,}|ya29\.(?:\w\.)?[\w-]{30,}"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}"),
    ("npm token", ("npm_",), r"npm_[A-Za-z0-9]{36,}"),
    ("PyPI token", ("pypi-AgE",), r"pypi-AgE[\w-]{40,}"),
    ("Hugging Face token", ("hf_",), r"hf_[A-Za-z0-9]{34,}"),
    ("JWT", ("eyJ",), r"eyJ[\w-]{8,1000}+\.eyJ[\w-]{8,}+\.[\w-]*"),
)

# Secrets that are known by what comes before them, which is kept.
_LABELLED = (
    (
        "AWS secret key",
        ("ccess_key", "CCESS_KEY", "ccessKey"),
        r"(?i:secret_?access_?key)[\\\"' ]{0,4}[:= ][\\\"' ]{0,4}(?P<secret>[A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
    ),
    ("Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/T\w+/B\w+/(?P<secret>[A-Za-z0-9]{20,})"),
    (
        "bearer token",
        ("earer ", "EARER "),
        rf"(?:[Bb]earer|BEARER) {{1,4}}{_NOT_PROSE}(?P<secret>[\w~+-](?:[\w.~+/-]|\\/){{14,}}[\w~+/-]=*)",
    ),
)

_PASSWORD_CHARACTER = r"""(?:[^\s/@"'`<>\\]|\\[^\s/"'nrt])"""
_URL_PASSWORD = (
    r""":(?://|\\/\\/)(?P<user>[^\s:/?#"'`<>\\\[]{0,256}+):"""
    r"(?!(?:\d{1,5}|port|PORT)[/?#,;|)\]])"  # a host and its port
    rf"(?P<secret>{_PASSWORD_CHARACTER}{{1,4000}}+"
    rf"(?:(?:@(?:(?!\?){_PASSWORD_CHARACTER}){{0,256}}+(?=@)){{1,8}}|(?:(?<!:)/{_PASSWORD_CHARACTER}{{1,64}}+){{1,4}})?)"
    r"@(?!sha256:)"
)
_PLACEHOLDER = (
    r"\$\{.*|\$\(.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$env:\w+|#?\{.*\}|\[.*\]|%s|%\(\w+\)s|%\w+%"
    r"|[*xX.…]+|(?i:your[_-]\w+|redacted)"
)
_EXAMPLE_LOGIN = r"(?i)user(?:name)?:(?:pass|password|pwd)"

_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_END = r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/|\\u00(?:2[Bb]|3[Dd]))"
_GAP = r"(?:\s|\\{1,4}[nrt])"
_ARMOUR_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.()/-]{1,100}+"
_KEY_ALONE = (
    rf"{_BEGIN}(?:{_GAP}*+{_ARMOUR_HEADER})*+(?:{_GAP}*+{_BASE64}{{16,}}+(?!:))++"
    rf"(?:(?:{_GAP}++{_BASE64}++){{0,2}}{_GAP}*+{_END}|{_GAP}++{_BASE64}++(?=\Z|\"(?!:)))?"
)
# Its lines carry something else too (a log's times, quotes, comment signs), or its start was cut off.
_KEY_LINE_OR_ESCAPE = rf"(?P<secret>{_BASE64}{{60,}}+)|\\u\w{{4}}|\\."
_WIDEST_GAP = 160

_MARKERS = ("PRIVATE KEY", *(marker for _, markers, _ in _TOKENS + _LABELLED for marker in markers))


def might_hold_secret(text: str) -> bool:
    """False only if `mask` would change nothing, in the text or, if it is JSON, in any string that it encodes."""
    if _might_hold_login(text):
        return True
    text = text.replace("task-", " ")  # the commonest word here ends like the start of a key
    return any(map(text.__contains__, _MARKERS))


def mask(text: str) -> tuple[str, list[str]]:
    """The text with its secrets masked, and each kind that was found, once."""
    kinds: list[str] = []
    # A mask can give the secret next to it the boundary that it lacked, so one pass is not always the last.
    while might_hold_secret(text) and (masked := _mask_once(text, kinds)) != text:
        text = masked
    return text, list(dict.fromkeys(kinds))


def mask_value(value: "Any") -> "tuple[Any, list[str]]":
    """`mask` over every string of a JSON-like tree, keys included. The tree that is given is not changed."""
    kinds: list[str] = []
    return _mask_tree(value, kinds), list(dict.fromkeys(kinds))


def _mask_tree(value: "Any", kinds: list[str]) -> "Any":
    if isinstance(value, str):
        masked, found = mask(value)
        kinds += found
        return masked
    if isinstance(value, list | tuple):
        members = [_mask_tree(member, kinds) for member in value]
        return members if isinstance(value, list) else tuple(members)
    if isinstance(value, dict):
        return _mask_mapping(value, kinds)
    return value


def _mask_mapping(mapping: "dict[Any, Any]", kinds: list[str]) -> "dict[Any, Any]":
    masked: dict[Any, Any] = {}
    for number, (key, member) in enumerate(mapping.items(), 1):
        name = _mask_tree(key, kinds)
        # Two secrets of one kind have one mask, and neither value may be lost.
        while name != key and (name in masked or name in mapping):
            name = f"{name}_{number}"
        if isinstance(member, str) and len(member) == 40 and re.search(r"(?i)secret_?access_?key$", str(key)):
            member = _replace(r"\A[A-Za-z0-9/+]{40}\Z", "AWS secret key", member, kinds)
        masked[name] = _mask_tree(member, kinds)
    return masked


def _mask_once(text: str, kinds: list[str]) -> str:
    if "PRIVATE KEY" in text:
        text = _mask_key_lines(_replace(_KEY_ALONE, "private key", text, kinds), kinds)
    for start, shapes in ((_START, _TOKENS), ("", _LABELLED)):
        for kind, markers, pattern in shapes:
            if any(marker in text for marker in markers):
                text = _replace(f"{start}(?:{pattern})", kind, text, kinds)
    if _might_hold_login(text):
        text = _replace(_URL_PASSWORD, "URL password", text, kinds)
    return text


def _might_hold_login(text: str) -> bool:
    return "@" in text and ("://" in text or ":\\/\\/" in text)


def _mask_key_lines(text: str, kinds: list[str]) -> str:
    """Masks the long base64 runs that follow a key's first line or lead up to its last."""
    pieces = re.split(f"({_BEGIN}|{_END})", text)
    for at in range(0, len(pieces), 2):
        begun = at > 0 and pieces[at - 1].startswith("-----BEGIN")
        ended = at + 1 < len(pieces) and pieces[at + 1].startswith("-----END")
        if begun or ended:
            pieces[at] = _mask_key_run(pieces[at], kinds, from_start=begun)
    return "".join(pieces)


def _mask_key_run(text: str, kinds: list[str], *, from_start: bool) -> str:
    """A key's lines are close together, so the run ends at the first wide gap."""
    lines = [line.span() for line in re.finditer(_KEY_LINE_OR_ESCAPE, text, re.ASCII) if line["secret"]]
    edge = 0 if from_start else len(text)
    run = []
    for start, end in lines if from_start else reversed(lines):
        if min(abs(start - edge), abs(end - edge)) > _WIDEST_GAP or re.fullmatch("[0-9a-f]+", text[start:end]):
            break
        run.append((start, end))
        edge = end if from_start else start
    kept, done = [], 0
    for start, end in sorted(run):
        kept += [text[done:start], _mask_for("private key")]
        kinds.append("private key")
        done = end
    return "".join(kept) + text[done:]


def _replace(pattern: str, kind: str, text: str, kinds: list[str]) -> str:
    """Masks each match, or only its group `secret` if it has one."""

    def masked(match: re.Match[str]) -> str:
        start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
        if _is_placeholder(text[start:end], user=match.groupdict().get("user")):
            return match[0]
        kinds.append(kind)
        return text[match.start() : start] + _mask_for(kind) + text[end : match.end()]

    return re.sub(pattern, masked, text, flags=re.ASCII)


def _is_placeholder(secret: str, *, user: str | None) -> bool:
    if re.fullmatch(r"MASKED_[A-Z_]+[\d_]*", secret):
        return True
    if user is None:
        return False
    is_repository = "@" in user and "/" in secret  # ssh://git@host:owner/name@tag
    return is_repository or bool(re.fullmatch(_PLACEHOLDER, secret) or re.fullmatch(_EXAMPLE_LOGIN, f"{user}:{secret}"))


def _mask_for(kind: str) -> str:
    return "MASKED_" + kind.upper().replace(" ", "_")
