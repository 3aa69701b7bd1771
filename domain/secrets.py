"""Masking of recognisable secrets before they are stored.

A mask is one bare word, such as MASKED_GITHUB_TOKEN, and no match takes in a closing quote or half an escape, so raw
JSON and YAML stay parseable. Hooks import this module: it needs only `re`, and a pattern is compiled when its marker is
seen. Every repeat is bounded or cannot be entered twice over the same text, which keeps the time linear. Only a single
character is ever repeated possessively: Python before 3.11.5 mismatches a possessive group.

The narrow rules come first. They decide the hashes of imported facts and which ids are refused, so what they match is
part of the stored form. A new rule goes among the wide ones, which work on what the narrow ones leave.
"""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

_NAME_FIELDS = frozenset(("items", "more_items", "item", "name", "done_steps", "open_steps", "current_step"))
"""The fields of events that name an item or a test."""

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

# NAME=VALUE and NAME: VALUE. Honest text has these too, so `_is_password` and `_is_random` judge the value.
_PASSWORD_NAMES = ("password", "passwd", "passphrase")
_KEY_NAMES = ("token", "secret", "api_key", "api-key", "apikey", "secret_key", "secretkey", "access_key", "accesskey")
_NAMES = _PASSWORD_NAMES + _KEY_NAMES
_QUOTE = r"""(?:\\*+["'`])"""
_VALUE_PIECE = r"""(?:[^\s"'`\\,;&<>()\[\]{}|\x00-\x1f]++|\\u(?!00[0-7])[0-9A-Fa-f]{4})"""
_ASSIGNMENT = (
    rf"(?P<name>(?i:{'|'.join(_NAMES)}))"
    rf"(?P<sign>(?:{_QUOTE}|\*\*)?(?: ?= ?|:(?:\*\*)?(?: {{1,4}}|(?={_QUOTE}))){_QUOTE}?)"
    rf"(?![\w-]{{0,64}}(?i:{'|'.join(_NAMES)})=)"  # The secret: DB_PASSWORD=…
    rf"(?P<value>(?![*/~.#!-]){_VALUE_PIECE}+)(?P<bracket>[(\[{{]?)"
)
_AFTER_NAME = r"""[\\"'`* ]*+[:=][\\"'`* ]*+[^\s"',{]{6}"""  # at any depth of JSON escaping
_LONGEST_VALUE = 512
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

_MARKERS = ("PRIVATE KEY", *(marker for _, markers, _ in _TOKENS + _LABELLED for marker in markers))

# The wide rules: kind, the markers of which one must be in the text in any case, pattern
_HEADER = r"""(?i:authorization)[\\"'`*\] \t]{0,80}+[:=,]>?[\\"'`*\[ \t]{0,80}+"""
_NOT_WORDS = r"(?!(?:[A-Z]?[a-z]++(?:[-_/][A-Za-z][a-z]*+){0,8}|[A-Z_]++\d{0,4})[.:]?(?![\w~+/=:-]))"
_CREDENTIAL = r"(?P<secret>[\w~+/-](?:[\w.~+/=:|%-]|\\/){6,8000}[\w~+/=-])"
_WIDE_SHAPES = (
    ("Figma token", ("figd_", "figu_", "figr_"), rf"{_START}fig[dur]_[\w-]{{30,}}"),
    ("SendGrid key", ("sg.",), rf"{_START}SG\.[\w-]{{22}}\.[\w-]{{43,}}"),
    (
        "access token",
        ("dckr_pat_", "dop_v1_", "shpat_", "lin_api_", "hvs.", "gsk_", "ntn_", "sk-or-v1-", "age-secret-key-"),
        rf"{_START}(?:dckr_pat_|dop_v1_|shpat_|lin_api_|hvs\.|gsk_|ntn_|sk-or-v1-|AGE-SECRET-KEY-)"
        r"(?=[\w-]{0,40}?[A-Za-z0-9]{12})(?![a-z_-]++(?!\w))[\w-]{24,}",
    ),
    (
        "credential",
        ("authorization",),
        rf"{_HEADER}(?i:basic|bearer|token|api-?key|key|bot|ntlm|negotiate|oauth|ssws) {{1,8}}{_NOT_WORDS}"
        rf"""(?:(?i:token)=\\*+["']?|(?!\w{{1,30}}=[^\s=]))(?!MASKED_){_CREDENTIAL}""",
    ),
    (
        "credential",
        ("authorization",),
        rf"""{_HEADER}(?:Digest|OAuth|AWS4\S{{1,20}}) .{{0,600}}?(?i:response|signature)=\\*+["']?{_CREDENTIAL}""",
    ),
    ("credential", ("sig=", "signature="), r"[?&](?:sig|X-(?:Amz|Goog)-Signature)=(?P<secret>[\w%+/=-]{20,})"),
    ("password", ("@tcp(",), r"""(?<![\w.-])(?P<user>[\w.-]{1,64}+):(?P<secret>[^\s"'`\\]{1,128})@tcp\("""),
)

# What may come before a value. The groups say which kind of value to expect, and how sure the label makes that.
_PASSWORD_LABEL = (
    r"(?<!MASKED_)(?<!MASKED_URL_)"
    r"(?:(?i:password|passwd|passphrase)\d?|(?<![A-Za-z$])(?i:pwd)|(?<=[a-z])Pwd|(?<=[A-Z0-9]_)PASS|(?<=--)pass"
    r"|(?i:(?:db|sql|pg|redis|smtp|mail|ftp|ssh|auth|admin|root|user|key|store|require)[_.-]?pass))"
)
_KEYS = ("api", "secret", "access", "account", "private", "auth", "master", "encryption", "signing")
_KEY_LABELS = (
    *("token", "secret", "credential", "credentials", "_auth", "authorization"),
    *(f"{kind}{joint}key" for kind in _KEYS for joint in ("", "_", "-")),
)
_OPENING = r"""(?:\\(?:\\\\){0,3})?["'`]"""  # at any depth of JSON escaping
_SPACE = r"(?:[ \t]|\\t){0,80}"
_SIGN = (
    rf"""(?:(?:\\*+["'`]\]?|\*\*)?(?:: ?(?:str|[Ss]tring)(?= ?=))?{_SPACE}"""
    rf"""(?P<sign>=>(?=[\s\\"'])|[:?]?=(?!=[=\s\\"'a-z])|:(?!:))"""
    rf"(?:\*\*(?= ))?{_SPACE}"
    r"""|"?,?\s{1,80}"?value"?: """  # a list of names and values, as in Kubernetes
    r"""|(?P<listed>\\*+["'], ?)(?=\\*+["'])|(?P<tag>>)|(?P<space>(?:[ \t]|\\t){1,80}))"""
)
_LOGINS = ("curl", "mysql", "mariadb", "sshpass", "login", "mongo", "redis-cli", "sqlcmd", "identified by")
_LOGIN_FLAG = (
    r"\b(?:(?:mysql\w{0,8}|mariadb)(?: [^\n|;&]{0,200}?)? -p(?=\S)"
    r"|(?:sshpass|mongo\w{0,8}|(?:docker|podman|az|oc|cf|registry) login)(?: [^\n|;&]{0,200}?)? -p ?"
    r"|redis-cli(?: [^\n|;&]{0,200}?)? -a |sqlcmd(?: [^\n|;&]{0,200}?)? -P ?|(?i:identified by) (?=')"
    r"|login \S{1,64}\s{1,8}password )"
)
_LABEL = (
    rf"(?P<login>{_LOGIN_FLAG})|(?:(?P<password>{_PASSWORD_LABEL})|(?i:{'|'.join(_KEY_LABELS)})){_SIGN}"
    rf"|(?P<user>(?<![\w-])(?:-[sSfLkiv]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]|--auth[ =])(?P<open>{_OPENING})?"
    r"[\w.@+${}-]{1,64}+:(?!//))"
)
_WIDE_MARKERS = (
    *("passw", "passphrase", "pwd", "_pass", "-pass", ".pass", "authorization", "--user", "-user ", "--auth", *_LOGINS),
    *("dbpass", "sqlpass", "pgpass", "redispass", "keypass", "storepass", "requirepass", "userpass", "rootpass"),
    *(marker for _, markers, _ in _WIDE_SHAPES for marker in markers),
)
_AFTER_KEY_LABEL = r"""[\\"'`*\] \t:=>,?][\\"'`*\] \t:=>,?t]*+(?![\d.]++[,}])[^\s"]{8}"""
_JSON_START = r'[\s\ufeff]*+(?:\[\s*+){0,8}(?:\{\s*+)?"'
_NEXT_SETTING = r"(?:[A-Za-z_][A-Za-z_.-]{1,30}|[A-Z][a-z]{1,12}(?: [A-Za-z]{2,12}){1,2})="
_CONNECTION_VALUE = r'\{[^}\n"\\]{1,256}\}|[^;\n"\\=]{1,256}(?=;)'
_MASK = r"MASKED_[A-Z_]*[A-Z]"
_STANDS_FOR_ONE = (
    r"\$[{(][A-Za-z_{ ].*|\$[A-Z_][A-Z0-9_]*|\$[a-z][A-Za-z_]*|\$env:\w+|.*\$\{[\w.]+\}.*|%\(\w+\)s|%\w+%"  # a variable
    r"|#?\{\{.*|\{%.*%\}|#?\{[A-Za-z_.\[\]'\"()]*\}|<.*>|<[A-Za-z_-]+|&(?:lt|#x3C);.*|\[[A-Za-z_ -]*\]"  # a template
    r"|(?:~|\.\.?)?(?:/[a-z0-9_.-]++)+/?|/(?:home|Users|tmp|var|run|etc|opt|mnt)/.*|[A-Z]:[\\/].*|\w+://.*"  # a place
    rf"|[*xX.…•_#-]+|{_MASK}[\d_]*|(?i:your[_ -].*|.*(?:example|change_?me).*|[a-z_ .-]*passw[a-z_ .-]*:?"
    r"|passphrase|required|optional|hidden|string|masked|undefined|redacted|enabled|disabled|prompt|secret"
    r"|(?:argon|sha|pbkdf|base|aes|utf|oauth|fido|bcrypt|scrypt)-?\d[\w-]{0,12})"
)
_CODE = (
    r"\(?(?!MASKED_)(?:[A-Za-z_$][a-z_.]{2}[A-Za-z_.$?:]*|[a-z_.]+\d{1,3}[a-z_.]*(?:\d\d[a-z_]+)?|[A-Z_]{3,}|[a-z]\.\w+)[(\[<]"
    r"""(?:[A-Za-z_.]*|[bfr]?["'`].*|(?!.*[)\]!@#%^&]\w)[A-Za-z_.]*\d*[)\]>,(\[].*(?<![\d!@#$%^&*]))"""
    r"|\|[A-Za-z_]+[=|].*"  # the rest of a pattern that looks for secrets
    r"|(?:os|process|self|this|env|var|args|config|settings|secrets)\.[\w.]+|[a-z_][A-Za-z_]*(?:\.[A-Za-z_]+\d?)+!?"
)
_REMARK = r"(?i).*\b(?:must|should|cannot|required|invalid|incorrect|missing|enter|least|characters|too short)\b.*"
_PROSE = (
    r"(?:[A-Za-z]+|\d+)(?:[-_/](?:[A-Za-z]+|\d+))*[!?]?(?<!\d\d!)|[\d.:TZ+-]+[a-z]*(?:-[a-z]+)*|[0-9a-f]{7,10}"
    r"|[\w@/-]+(?:\.[a-z]{1,4})+(?::\d+)*"
)
_LONGEST_RESCAN = 256


def might_hold_secret(text: str) -> bool:
    """False only if `mask` would change nothing, in the text or, if it is JSON, in any string that it encodes."""
    return _might_match_narrowly(text) or _might_match_widely(text)


def mask(text: str, *, narrow: bool = False) -> tuple[str, list[str]]:
    """The text with its secrets masked, and each kind that was found, once."""
    kinds: list[str] = []
    # A mask can give the secret next to it the boundary that it lacked, so one pass is not always the last.
    while True:
        masked = _mask_narrowly(text, kinds) if _might_match_narrowly(text) else text
        if masked == text and not narrow and _might_match_widely(text):
            masked = _mask_widely(text, kinds)
        if masked == text:
            return text, list(dict.fromkeys(kinds))
        text = masked


def mask_name(name: str) -> tuple[str, list[str]]:
    """`mask` for an item or a test. A number from its hash keeps apart the names that differ only in a secret."""
    masked, kinds = mask(name)
    if kinds:
        from hashlib import sha256

        number = int.from_bytes(sha256(name.encode(errors="replace")).digest()[:4])
        masked = re.sub(_MASK, rf"\g<0>_{number}", masked, count=1)
    return masked, kinds


def mask_value(value: "Any", *, narrow: bool = False, known: "Container[str]" = ()) -> "tuple[Any, list[str]]":
    """`mask` over every string of a JSON-like tree, keys included. The tree that is given is not changed.

    The names that are `known` stay as they are: the log has them already, and a mask would make them other items.
    """
    kinds: list[str] = []

    def mask_tree(node: "Any", field: object = None) -> "Any":
        if isinstance(node, str):
            is_name = field in _NAME_FIELDS and not narrow
            if is_name and node in known:
                return node
            masked, found = mask_name(node) if is_name else mask(node, narrow=narrow)
            kinds.extend(found)
            return masked
        if isinstance(node, list | tuple):
            members = [mask_tree(member, field) for member in node]
            return members if isinstance(node, list) else tuple(members)
        return mask_mapping(node) if isinstance(node, dict) else node

    def mask_mapping(mapping: "dict[Any, Any]") -> "dict[Any, Any]":
        masked: dict[Any, Any] = {}
        for number, (key, member) in enumerate(mapping.items(), 1):
            name = mask_tree(key)
            # Two secrets of one kind have one mask, and neither value may be lost.
            while name != key and (name in masked or name in mapping):
                name = f"{name}_{number}"
            if isinstance(member, str) and isinstance(key, str):
                member = _mask_under(key, member, kinds) if key.lower().endswith(_NAMES) else member
                member = member if narrow else _mask_widely_under(key, member, kinds)
            masked[name] = mask_tree(member, key)
        return masked

    return mask_tree(value), list(dict.fromkeys(kinds))


def _mask_under(key: str, value: str, kinds: list[str]) -> str:
    """Masks a value as it would be in the raw JSON, where its key gives it away."""
    name = re.split(r"[^\w-]", key)[-1]
    masked, found = mask(f'{name}": "{value}', narrow=True)
    kinds += found
    return masked.partition('": "')[2]


def _might_match_narrowly(text: str) -> bool:
    if _might_hold_login(text) or _might_hold_assignment(text):
        return True
    text = text.replace("task-", " ")  # the commonest word here ends like the start of a key
    return any(map(text.__contains__, _MARKERS))


def _mask_narrowly(text: str, kinds: list[str]) -> str:
    if "PRIVATE KEY" in text:
        text = _mask_key_lines(_replace(_KEY_ALONE, "private key", text, kinds), kinds)
    for start, shapes in ((_START, _TOKENS), ("", _LABELLED)):
        for kind, markers, pattern in shapes:
            if any(marker in text for marker in markers):
                text = _replace(f"{start}(?:{pattern})", kind, text, kinds)
    if _might_hold_login(text):
        text = _replace(_URL_PASSWORD, "URL password", text, kinds)
    if _might_hold_assignment(text):
        text = re.sub(_ASSIGNMENT, lambda match: _mask_assignment(match, kinds), text, flags=re.ASCII)
    return text


def _might_hold_login(text: str) -> bool:
    return "@" in text and ("://" in text or ":\\/\\/" in text)


def _might_hold_assignment(text: str) -> bool:
    text = text.lower()
    return any(re.search(name + _AFTER_NAME, text, re.ASCII) for name in _NAMES if name in text)


def _mask_assignment(match: re.Match[str], kinds: list[str]) -> str:
    name, sign, word, bracket = match.groups()
    value = word.rstrip(".:*")  # A sentence or a bold phrase may end with it.
    if bracket or not 6 <= len(value) <= _LONGEST_VALUE or "MASKED_" in value or re.fullmatch(_PLACEHOLDER, value):
        return match[0]
    if name.lower() in _PASSWORD_NAMES:
        is_setting = sign == "=" and not match.string.startswith((",", ")"), match.end())  # not f(password=name)
        kind = "password" if _is_password(value, is_setting=is_setting) else None
    else:
        kind = "credential" if _is_random(value) else None
    if kind is None:
        return match[0]
    kinds.append(kind)
    return name + sign + _mask_for(kind) + word[len(value) :]


def _is_password(value: str, *, is_setting: bool) -> bool:
    """In a setting, such as PGPASSWORD=word, any word is. Elsewhere it must be unlike a word or a short commit id."""
    if re.fullmatch(_NOT_A_PASSWORD, value):
        return False
    if is_setting:
        return True
    words = re.findall(r"[A-Za-z0-9!@#$%^*]{6,}", value)
    is_mixed = any(re.search(r"\d", word) and not word.isdecimal() for word in words)
    return is_mixed and not re.fullmatch("[0-9a-f]{7,10}", value)


def _is_random(value: str) -> bool:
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
        kept += [text[done:start], _mask_for("private key")]
        kinds.append("private key")
        done = end
    return "".join(kept) + text[done:]


def _might_match_widely(text: str) -> bool:
    text = text.lower()
    if any(map(text.__contains__, _WIDE_MARKERS)) or ("-u " in text and re.search(r'-u [^\s:]{1,70}:[^\s"]', text)):
        return True
    return any(re.search(label + _AFTER_KEY_LABEL, text) for label in _KEY_LABELS if label in text)


def _mask_widely(text: str, kinds: list[str]) -> str:
    lowered = text.lower()
    for kind, markers, pattern in _WIDE_SHAPES:
        if any(map(lowered.__contains__, markers)):
            text = _replace(pattern, kind, text, kinds)
    is_json = bool(re.match(_JSON_START, text))
    kept: list[str] = []
    done = at = 0
    while label := re.compile(_LABEL, re.ASCII).search(text, at):
        start, end, is_quoted = _value_after(label, is_json=is_json)
        if kind_found := _kind_of(text[start:end], label, is_quoted=is_quoted):
            kinds.append(kind_found)
            kept += [text[done:start], _mask_for(kind_found)]
            done = end
        # What is no secret may hold a label of its own.
        at = end if kind_found or end - start > _LONGEST_RESCAN else label.end()
    return "".join(kept) + text[done:]


def _mask_widely_under(key: str, value: str, kinds: list[str]) -> str:
    """As it would be in the raw JSON."""
    if not key.lower().rstrip("0123456789").endswith(("pass", "pwd", *_PASSWORD_NAMES, *_KEY_LABELS)):
        return value
    import json

    name = re.split(r"[^\w.-]", key)[-1]
    masked, found = mask(f'"{name}": {json.dumps(value, ensure_ascii=False)}')
    kinds += found
    return str(json.loads(masked.partition('": ')[2]))


def _value_after(label: re.Match[str], *, is_json: bool) -> tuple[int, int, bool]:
    """Where the value starts and ends, and whether it is quoted."""
    text, start = label.string, label.end()
    before = _line_before(text, label.start())
    if label["tag"]:
        return start, _end_of(r'[^<>\n"\\]++(?=</)', text, start), True
    start = _end_of("""[br](?=["'])""", text, start)  # Python's bytes and raw strings
    opening = text[start : _end_of(_OPENING, text, start)]
    is_literal = is_json and not opening and '"' in label[0].replace('\\"', "")  # No mask can stand for a number.
    if is_literal or (opening and _is_closing(opening, text, start)):
        return start, start, False
    start += len(opening)
    # A shell's quotes may hold the label too: -e 'PASSWORD=two words'
    around = re.search(rf"(?:(?:-e|--env) ({_OPENING})\w*|(')--[\w-]*)\Z", before) if label["sign"] == "=" else None
    quote = opening or label["open"] or (around and (around[1] or around[2]))
    if quote and (end := _end_of(_quoted(quote, is_json=is_json), text, start)) > start:
        return start, end, True
    in_connection_string = label["sign"] == "=" and re.search(r"=[^;=]*; ?\Z", before)
    if in_connection_string and (end := _end_of(_CONNECTION_VALUE, text, start)) > start:
        return start, end, True
    # Where several settings share a line, the next one ends the value. A variable has its line to itself.
    separators = ";" if label[0][:3].isupper() and not re.search(r"[?&,]\w*\Z", before) else ";&,"
    escape = r"\\u(?!00[01])[0-9A-Fa-f]{4}|\\[^\snrtu\"']" + (
        "" if is_json else r"|\\[nrtu](?=\w)(?!00|[A-Za-z_]{1,30}[=: ])"
    )
    sign = rf"""["'`](?![\s,:;>)\]}}]|/>|\Z)|<(?!/\w++>|br\W)|(?![{separators}]{_NEXT_SETTING})[;&,]"""
    end = _end_of(rf"""(?:[^\s"'`\\;&,<\x00-\x1f]++|{sign}|{escape})+""", text, start)
    return start, start + len(_trimmed(text[start:end], before)), False


def _line_before(text: str, at: int) -> str:
    return text[max(0, at - _LONGEST_RESCAN) : at].rpartition("\n")[2]


def _end_of(pattern: str, text: str, start: int) -> int:
    match = re.compile(pattern, re.ASCII).match(text, start)
    return match.end() if match else start


def _is_closing(quote: str, text: str, at: int) -> bool:
    """Whether it ends a string that the label is in, as in `input("Password: ")`."""
    if _end_of(r"[\s,:;.+)\]}]|\Z", text, after := at + len(quote)) == after < len(text):
        return False
    line = _line_before(text, at)
    return len(line) == _LONGEST_RESCAN or len(re.findall(rf"(?<!\\){re.escape(quote)}", line)) % 2 == 1


def _quoted(quote: str, *, is_json: bool) -> str:
    """The pattern of what is between a quote and its twin. In raw JSON, nothing runs past the end of a string."""
    mark, closing = quote[-1], re.escape(quote)
    plain = rf"""[^\n\\{mark}{'"' if is_json else ""}]++"""
    doubled = "" if is_json and mark == '"' else rf"""{closing}{closing}(?!{closing})|'\\{{1,2}}''|'"'"'|"""
    return rf"(?:{plain}|{doubled}(?!{closing})\\.)+(?={closing})"


def _trimmed(word: str, before: str) -> str:
    """Less what belongs to the text around it: a bracket that it did not open, or the end of a sentence."""
    for opening, closing in ("()", "[]", "{}"):
        if before.count(opening) > before.count(closing) and word.count(closing) > word.count(opening):
            word = closing.join(word.split(closing)[: word.count(opening) + 1])
    return word.rstrip(".,:;").removesuffix("**").rstrip(".")


def _kind_of(value: str, label: re.Match[str], *, is_quoted: bool) -> str | None:
    if len(value) < 6 or re.fullmatch(_STANDS_FOR_ONE, value[:_LONGEST_VALUE]):
        return None
    before = _line_before(label.string, label.start())
    is_flag = bool(re.search(r"(?<![\w-])--?(?:[a-z][a-z-]*)?\Z", before))
    is_variable = label[0][:3].isupper() and not re.search(r"(?:FIRST|SECOND|ALL|MUST|TESTS)_\Z", before)
    # A mere space leads to a value only after a flag, in columns, in SQL and in a Dockerfile.
    gap = label["space"] or ""
    is_set_off = len(gap) > 1 or (gap and is_variable and (is_quoted or before.startswith("ENV ")))
    follows_flag = is_flag and (is_quoted or not value.startswith("-"))
    if (gap or label["listed"]) and not (follows_flag or (label["password"] and is_set_off)):
        return None
    is_sure = _is_sure(label, before, is_flag=is_flag, is_variable=is_variable)
    may_be_code = not is_quoted and (not is_sure or re.search(r"""["'.].*[a-z]{3}|[)\]]\Z""", value[:_LONGEST_RESCAN]))
    if may_be_code and re.fullmatch(_CODE, value[:_LONGEST_RESCAN]):
        return None
    if not (label["password"] or label["login"] or label["user"]):
        return "credential" if _is_credential(value, is_setting=is_flag or is_variable) else None
    if is_sure:
        return "password"
    if is_quoted and not label["user"] and not label.string.startswith("`", label.end()):
        return None if " " in value and re.fullmatch(_REMARK, value[:_LONGEST_VALUE]) else "password"
    if label["sign"] == ":" and before.endswith(":"):  # part of a script's name, such as test:password:chrome120
        return None
    return "password" if _is_unlike_prose(value) else None


def _is_sure(label: re.Match[str], before: str, *, is_flag: bool, is_variable: bool) -> bool:
    """Whether even a plain word after this label is a password."""
    if label["user"]:
        return "curl" in label.string[max(0, label.start() - _LONGEST_RESCAN) : label.start()]
    if is_flag and not label["sign"]:
        is_spoken_of = re.search(r"(?i)(?:^|\b(?:the|an?|its|and|or|use|with|add|pass) )\W*[\w-]*\Z", before)
        return not is_spoken_of
    return bool(label["login"]) or (is_variable and label[0].endswith("=") and " " not in label[0])


def _is_unlike_prose(value: str) -> bool:
    if re.match(_MASK, value) or _is_random(value):
        return True
    value = value[:_LONGEST_VALUE]
    is_jumbled = re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]", value) and re.search(r"[^\w.'/|-]\w", value)
    is_mixed = re.search(r"[^\W\d_]", value) and re.search(r"\d|[!@#$%^&*+~?]\W*\w", value)
    return bool(is_jumbled or is_mixed) and not re.fullmatch(_PROSE, value)


def _is_credential(value: str, *, is_setting: bool) -> bool:
    """A flag or a variable is likelier to hold one than a field is, so it is judged less strictly."""
    if " " in value or "MASKED_" in value:
        return value.startswith("MASKED_CREDENTIAL") and " " not in value
    if len(value) >= 12 and re.search(r"\d", value) and re.search(r"[A-Za-z0-9][!@#$%^&*]++[A-Za-z0-9(]", value):
        return is_setting or _is_random(re.sub(r"[\W_]", "", value))
    longest: str = max(re.findall("[A-Za-z0-9]*", value), key=len)
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", longest)
    has_numbers = sum(map(str.isdecimal, words)) >= (1 if is_setting else 2)
    is_jumbled = has_numbers and (12 if is_setting else 20) <= len(longest) < 4.5 * len(words)
    return _is_random(value) or (is_jumbled and not re.fullmatch("0x[0-9A-Fa-f]+", value))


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
