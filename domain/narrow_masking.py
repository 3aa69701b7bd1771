"""The narrow rules of masking: tokens and keys by their shape, and plain passwords.

They decide the hashes of imported facts and which ids are refused, so what they match is part of the stored form.
"""

import re

# A token starts a word, or follows a JSON escape, a percent escape or a terminal colour.
START = r"(?:(?<![A-Za-z0-9\\])|(?<=\\[nrt\\])|(?<=\\u[0-9A-Fa-f]{4})|(?<=%[0-9A-Fa-f]{2})|(?<=[\[;\d]\dm)|(?<=\[m))"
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
    ("signing key", ("PRIVATE+KEY+",), r"PRIVATE\+KEY\+[\w./-]{1,200}+\+[0-9a-f]{8}\+[A-Za-z0-9+/]{44}"),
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
    rf"(?P<secret>{_PASSWORD_CHARACTER}{{1,4000}}"
    rf"(?:(?:@(?:(?!\?){_PASSWORD_CHARACTER}){{0,256}}(?=@)){{1,8}}|(?:(?<!:)/{_PASSWORD_CHARACTER}{{1,64}}){{1,4}})?)"
    r"@(?!sha256:)"
)
_PLACEHOLDER = (
    r"\$\{.*|\$\(.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$env:\w+|#?\{.*\}|\[.*\]|%s|%\(\w+\)s|%\w+%"
    r"|[*xX.…]+|(?i:your[_-]\w+|redacted)"
)
_EXAMPLE_LOGIN = r"(?i)user(?:name)?:(?:pass|password|pwd)"

# NAME=VALUE and NAME: VALUE. Honest text has these too, so `_is_password` and `is_random` judge the value.
PASSWORD_NAMES = ("password", "passwd", "passphrase")
_KEY_NAMES = ("token", "secret", "api_key", "api-key", "apikey", "secret_key", "secretkey", "access_key", "accesskey")
NAMES = PASSWORD_NAMES + _KEY_NAMES
_QUOTE = r"""(?:\\*+["'`])"""
_VALUE_PIECE = r"""(?:[^\s"'`\\,;&<>()\[\]{}|\x00-\x1f]++|\\u(?!00[0-7])[0-9A-Fa-f]{4})"""
_ASSIGNMENT = (
    rf"(?P<name>(?i:{'|'.join(NAMES)}))"
    rf"(?P<sign>(?:{_QUOTE}|\*\*)?(?: ?= ?|:(?:\*\*)?(?: {{1,4}}|(?={_QUOTE}))){_QUOTE}?)"
    rf"(?![\w-]{{0,64}}(?i:{'|'.join(NAMES)})=)"  # The secret: DB_PASSWORD=…
    rf"(?P<value>(?![*/~.#!-]){_VALUE_PIECE}+)(?P<bracket>[(\[{{]?)"
)
_AFTER_NAME = r"""[\\"'`* ]*+[:=][\\"'`* ]*+[^\s"',{}]{6}"""  # at any depth of JSON escaping
LONGEST_VALUE = 512
_NOT_A_PASSWORD = (
    r"(?i:.*(?:passw|passphrase|example|change_?me).*|required|optional|hidden|string|masked|undefined)"
    r"|(?i:argon|sha|pbkdf|base|aes|utf|oauth|fido|bcrypt|scrypt)-?\d.*"
    r"|[\d.]+(?:[eE][+-]?\d+|[a-z]*(?:-[a-z]+)*)"  # a number or a quantity
    r"|[\w@/-]+(?:\.[A-Za-z_][\w-]*)+(?::\d+)*"  # an attribute, a file or an address
)

_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_END = r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_BASE64_ESCAPE = r"\\/|\\u00(?:2[Bb]|3[Dd])"
_BASE64 = rf"(?:[A-Za-z0-9+/=]|{_BASE64_ESCAPE})"
# Each of these two takes all that it can or nothing, as its lookahead sees to.
_BASE64_RUN = rf"(?:(?:[A-Za-z0-9+/=]++|{_BASE64_ESCAPE})+(?!{_BASE64}))"
_GAP = r"(?:(?:\s++|\\{1,4}[nrt])+(?!\s|\\{1,4}[nrt]))"
_ARMOUR_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.()/-]{1,100}+"
_KEY_ALONE = (
    rf"{_BEGIN}(?:{_GAP}?{_ARMOUR_HEADER}){{0,16}}(?:{_GAP}?(?={_BASE64}{{16}}){_BASE64_RUN}(?!:))+"
    rf"(?:(?:{_GAP}{_BASE64_RUN}){{0,2}}{_GAP}?{_END}|{_GAP}{_BASE64_RUN}(?=\Z|\"(?!:)))?"
)
# Its lines carry something else too (a log's times, quotes, comment signs), or its start was cut off.
_KEY_LINE_OR_ESCAPE = rf"(?P<secret>(?={_BASE64}{{60}}){_BASE64_RUN})|\\u\w{{4}}|\\."
_WIDEST_GAP = 160

_SHARED = ("pass", "key", "auth", "sql", "sig", "user", "_", "-", ".", "A")


class Words:
    """Some words to look for in every event. One look rules out all that share a piece."""

    def __init__(self, *words: str) -> None:
        self._by_piece: dict[str, list[str]] = {}
        for word in words:
            self._by_piece.setdefault(next(filter(word.__contains__, _SHARED), word), []).append(word)

    def found_in(self, text: str) -> list[str]:
        groups = self._by_piece
        return [word for piece in groups if piece in text for word in groups[piece] if word in text]


_MARKERS = Words("PRIVATE KEY", *(marker for _, markers, _ in _TOKENS + _LABELLED for marker in markers))
_NAMES = Words(*NAMES)


def might_match_narrowly(text: str) -> bool:
    if _might_hold_login(text) or _might_hold_assignment(text):
        return True
    text = text.replace("task-", " ")  # the commonest word here ends like the start of a key
    return bool(_MARKERS.found_in(text))


def mask_narrowly(text: str, kinds: list[str]) -> str:
    if "PRIVATE KEY" in text:
        text = _mask_key_lines(replace(_KEY_ALONE, "private key", text, kinds), kinds)
    for start, shapes in ((START, _TOKENS), ("", _LABELLED)):
        for kind, markers, pattern in shapes:
            if any(marker in text for marker in markers):
                text = replace(f"{start}(?:{pattern})", kind, text, kinds)
    if _might_hold_login(text):
        text = replace(_URL_PASSWORD, "URL password", text, kinds)
    if _might_hold_assignment(text):
        text = re.sub(_ASSIGNMENT, lambda match: _mask_assignment(match, kinds), text, flags=re.ASCII)
    return text


def _might_hold_login(text: str) -> bool:
    return "@" in text and ("://" in text or ":\\/\\/" in text)


def _might_hold_assignment(text: str) -> bool:
    names = _NAMES.found_in(text := text.lower())
    return bool(names) and any(re.search(name + _AFTER_NAME, text, re.ASCII) for name in names)


def _mask_assignment(match: re.Match[str], kinds: list[str]) -> str:
    name, sign, word, bracket = match.groups()
    value = word.rstrip(".:*")  # A sentence or a bold phrase may end with it.
    if bracket or not 6 <= len(value) <= LONGEST_VALUE or "MASKED_" in value or re.fullmatch(_PLACEHOLDER, value):
        return match[0]
    if name.lower() in PASSWORD_NAMES:
        is_setting = sign == "=" and not match.string.startswith((",", ")"), match.end())  # not f(password=name)
        kind = "password" if _is_password(value, is_setting=is_setting) else None
    else:
        kind = "credential" if is_random(value) else None
    if kind is None:
        return match[0]
    kinds.append(kind)
    return name + sign + mask_for(kind) + word[len(value) :]


def _is_password(value: str, *, is_setting: bool) -> bool:
    """In a setting, such as PGPASSWORD=word, any word is. Elsewhere it must be unlike a word or a short commit id."""
    if re.fullmatch(_NOT_A_PASSWORD, value):
        return False
    if is_setting:
        return True
    words = re.findall(r"[A-Za-z0-9!@#$%^*]{6,}", value)
    is_mixed = any(re.search(r"\d", word) and not word.isdecimal() for word in words)
    return is_mixed and not re.fullmatch("[0-9a-f]{7,10}", value)


def is_random(value: str) -> bool:
    """Whether a machine made it up. A design token such as `colorPrimary500` has long words and at most one number."""
    if re.fullmatch(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value):
        return True
    if value.startswith("0x") or not re.search("[A-Za-z0-9]{12}", value):
        return False
    longest: str = max(re.findall("[A-Za-z0-9]+", value), key=len)
    if longest.islower() or longest.isupper():
        return len(re.findall(r"\d+", longest)) > 1
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", longest)
    return len(longest) < 3 * len(words)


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
        kept += [text[done:start], mask_for("private key")]
        kinds.append("private key")
        done = end
    return "".join(kept) + text[done:]


def replace(pattern: str, kind: str, text: str, kinds: list[str]) -> str:
    """Masks each match, or only its group `secret` if it has one."""

    def masked(match: re.Match[str]) -> str:
        start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
        if _is_placeholder(text[start:end], user=match.groupdict().get("user")):
            return match[0]
        kinds.append(kind)
        return text[match.start() : start] + mask_for(kind) + text[end : match.end()]

    return re.sub(pattern, masked, text, flags=re.ASCII)


def _is_placeholder(secret: str, *, user: str | None) -> bool:
    if re.fullmatch(r"MASKED_[A-Z_]+[\d_]*", secret):
        return True
    if user is None:
        return False
    is_repository = "@" in user and "/" in secret  # ssh://git@host:owner/name@tag
    return is_repository or bool(re.fullmatch(_PLACEHOLDER, secret) or re.fullmatch(_EXAMPLE_LOGIN, f"{user}:{secret}"))


def mask_for(kind: str) -> str:
    return "MASKED_" + kind.upper().replace(" ", "_")
