"""The wide rules of masking: whatever follows the name of a password, a header or a flag. A new rule goes here."""

import re

from batonlog.domain.narrow_masking import LONGEST_VALUE, START, Words, is_random, mask_for, replace

# The wide rules: kind, the markers of which one must be in the text in any case, pattern
_HEADER = r"""(?i:authorization)[\\"'`*\] \t]{0,80}+[:=,]>?[\\"'`*\[ \t]{0,80}+"""
_NOT_WORDS = r"(?!(?:[A-Z]?[a-z]++(?:[-_/][A-Za-z][a-z]*+){0,8}|[A-Z_]++\d{0,4})[.:]?(?![\w~+/=:-]))"
_CREDENTIAL = r"(?P<secret>[\w~+/-](?:[\w.~+/=:|%-]|\\/){6,8000}[\w~+/=-])"
_WIDE_SHAPES = (
    ("Figma token", ("figd_", "figu_", "figr_"), rf"{START}fig[dur]_[\w-]{{30,}}"),
    ("SendGrid key", ("sg.",), rf"{START}SG\.[\w-]{{22}}\.[\w-]{{43,}}"),
    (
        "access token",
        ("dckr_pat_", "dop_v1_", "shpat_", "lin_api_", "hvs.", "gsk_", "ntn_", "sk-or-v1-", "age-secret-key-"),
        rf"{START}(?:dckr_pat_|dop_v1_|shpat_|lin_api_|hvs\.|gsk_|ntn_|sk-or-v1-|AGE-SECRET-KEY-)"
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
KEY_LABELS = (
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
    rf"(?P<login>{_LOGIN_FLAG})|(?:(?P<password>{_PASSWORD_LABEL})|(?i:{'|'.join(KEY_LABELS)})){_SIGN}"
    rf"|(?P<user>(?<![\w-])(?:-[sSfLkiv]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]|--auth[ =])(?P<open>{_OPENING})?"
    r"[\w.@+${}-]{1,64}+:(?!//))"
)
_KEY_LABELS = Words(*KEY_LABELS)
_WIDE_MARKERS = Words(
    *("passw", "passphrase", "pwd", "_pass", "-pass", ".pass", "authorization", "--user", "-user ", "--auth", *_LOGINS),
    *("dbpass", "sqlpass", "pgpass", "redispass", "keypass", "storepass", "requirepass", "userpass", "rootpass"),
    *(marker for _, markers, _ in _WIDE_SHAPES for marker in markers),
)
_AFTER_KEY_LABEL = r"""[\\"'`*\] \t:=>,?][\\"'`*\] \t:=>,?t]*+(?![\d.]++[,}])[^\s"]{8}"""
_JSON_START = r'[\s\ufeff]*+(?:\[\s*+){0,8}(?:\{\s*+)?"'
_NEXT_SETTING = r"(?:[A-Za-z_][A-Za-z_.-]{1,30}|[A-Z][a-z]{1,12}(?: [A-Za-z]{2,12}){1,2})="
_CONNECTION_VALUE = r'\{[^}\n"\\]{1,256}\}|[^;\n"\\=]{1,256}(?=;)'
MASK = r"MASKED_[A-Z_]*[A-Z]"
_STANDS_FOR_ONE = (
    r"\$[{(][A-Za-z_{ ].*|\$[A-Z_][A-Z0-9_]*|\$[a-z][A-Za-z_]*|\$env:\w+|.*\$\{[\w.]+\}.*|%\(\w+\)s|%\w+%"  # a variable
    r"|#?\{\{.*|\{%.*%\}|#?\{[A-Za-z_.\[\]'\"()]*\}|<.*>|<[A-Za-z_-]+|&(?:lt|#x3C);.*|\[[A-Za-z_ -]*\]"  # a template
    r"|(?:~|\.\.?)?(?:/[a-z0-9_.-]++)+/?|/(?:home|Users|tmp|var|run|etc|opt|mnt)/.*|[A-Z]:[\\/].*|\w+://.*"  # a place
    rf"|[*xX.…•_#-]+|{MASK}[\d_]*|(?i:your[_ -].*|.*(?:example|change_?me).*|[a-z_ .-]*passw[a-z_ .-]*:?"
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


def might_match_widely(text: str) -> bool:
    text = text.lower()
    if _WIDE_MARKERS.found_in(text) or ("-u " in text and re.search(r'-u [^\s:]{1,70}:[^\s"]', text)):
        return True
    labels = _KEY_LABELS.found_in(text)
    return bool(labels) and any(re.search(label + _AFTER_KEY_LABEL, text) for label in labels)


def mask_widely(text: str, kinds: list[str]) -> str:
    lowered = text.lower()
    for kind, markers, pattern in _WIDE_SHAPES:
        if any(map(lowered.__contains__, markers)):
            text = replace(pattern, kind, text, kinds)
    is_json = bool(re.match(_JSON_START, text))
    kept: list[str] = []
    done = at = 0
    while label := re.compile(_LABEL, re.ASCII).search(text, at):
        start, end, is_quoted = _value_after(label, is_json=is_json)
        if kind_found := _kind_of(text[start:end], label, is_quoted=is_quoted):
            kinds.append(kind_found)
            kept += [text[done:start], mask_for(kind_found)]
            done = end
        # What is no secret may hold a label of its own.
        at = end if kind_found or end - start > _LONGEST_RESCAN else label.end()
    return "".join(kept) + text[done:]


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
    if len(value) < 6 or re.fullmatch(_STANDS_FOR_ONE, value[:LONGEST_VALUE]):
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
        return None if " " in value and re.fullmatch(_REMARK, value[:LONGEST_VALUE]) else "password"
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
    if re.match(MASK, value) or is_random(value):
        return True
    value = value[:LONGEST_VALUE]
    is_jumbled = re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]", value) and re.search(r"[^\w.'/|-]\w", value)
    is_mixed = re.search(r"[^\W\d_]", value) and re.search(r"\d|[!@#$%^&*+~?]\W*\w", value)
    return bool(is_jumbled or is_mixed) and not re.fullmatch(_PROSE, value)


def _is_credential(value: str, *, is_setting: bool) -> bool:
    """A flag or a variable is likelier to hold one than a field is, so it is judged less strictly."""
    if " " in value or "MASKED_" in value:
        return value.startswith("MASKED_CREDENTIAL") and " " not in value
    if len(value) >= 12 and re.search(r"\d", value) and re.search(r"[A-Za-z0-9][!@#$%^&*]++[A-Za-z0-9(]", value):
        return is_setting or is_random(re.sub(r"[\W_]", "", value))
    longest: str = max(re.findall("[A-Za-z0-9]*", value), key=len)
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", longest)
    has_numbers = sum(map(str.isdecimal, words)) >= (1 if is_setting else 2)
    is_jumbled = has_numbers and (12 if is_setting else 20) <= len(longest) < 4.5 * len(words)
    return is_random(value) or (is_jumbled and not re.fullmatch("0x[0-9A-Fa-f]+", value))
