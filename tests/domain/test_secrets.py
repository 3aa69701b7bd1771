import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from batonlog.domain.secrets import mask, mask_name, mask_value, might_hold_secret
from batonlog.store.signed_note import SigningKey
from tests.shared import CORPUS, needs_shared


def noise(length):
    return ("aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 9)[:length]


# Joined here so that no scanner takes this file for a leak.
GITHUB = "gh" + "p_" + noise(36)
TOKENS = [
    ("GitHub token", GITHUB),
    ("GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "gl" + "pat-" + noise(20)),
    ("AWS access key", "AK" + "IA" + noise(16).upper()),
    ("Slack token", "xo" + "xb-1234567890-1234567890-" + noise(24)),
    ("Anthropic key", "sk-" + "ant-api03-" + noise(90)),
    ("OpenAI key", "sk-" + "proj-" + noise(80)),
    ("OpenAI key", "sk-" + noise(48)),
    ("Google key", "AI" + "za" + noise(35)),
    ("Stripe key", "sk_" + "live_" + noise(24)),
    ("npm token", "np" + "m_" + noise(36)),
    ("PyPI token", "py" + "pi-AgE" + noise(70)),
    ("Hugging Face token", "h" + "f_" + noise(34)),
    ("signing key", SigningKey("batonlog/ci", bytes(range(32))).private_text()),
    ("Figma token", "fi" + "gd_" + noise(40)),
    ("access token", "dckr" + "_pat_" + noise(27)),
    ("JWT", "ey" + "J" + noise(17) + ".ey" + "J" + noise(30) + "." + noise(43)),
]
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEY_LINES = [BEGIN, noise(62) + "+/", noise(64), "c2hvcnQ=", END]
KEY = "\n".join(KEY_LINES)


def url(password, user="app"):
    return f"postgres://{user}:{password}" + "@db.example/app"


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("before", ["", "KEY=", "line\n", "\x1b[31m", "a%3D", "é ", "old\n-"])
def test_a_token_is_masked_in_text_and_in_raw_json(kind, token, before):
    expected = f"{before}MASKED_{kind.upper().replace(' ', '_')}, then"
    assert mask(f"{before}{token}, then") == (expected, [kind])
    assert json.loads(mask(json.dumps(f"{before}{token}, then"))[0]) == expected


@pytest.mark.parametrize("password", ["hunter2", "p@ss", "a/b+c=", "p%40x", "12345", "$ecr3t!", "pä:ß#?", "a\\b"])
def test_only_the_password_of_a_url_is_masked(password):
    expected = url("MASKED_URL_PASSWORD") + "?by=a@b"
    assert mask(url(password) + "?by=a@b") == (expected, ["URL password"])
    assert json.loads(mask(json.dumps(url(password) + "?by=a@b"))[0]) == expected


def test_a_label_is_kept_and_its_secret_masked():
    assert mask(f"Authorization: Bearer {noise(30)}.")[0] == "Authorization: Bearer MASKED_BEARER_TOKEN."
    assert mask("Bearer " + "abcdEFGH" * 4)[1] == ["bearer token"]
    assert mask(f"aws_secret_access_key = {noise(40)}")[0] == "aws_secret_access_key = MASKED_AWS_SECRET_KEY"
    assert mask_value({"SecretAccessKey": noise(40)})[0] == {"SecretAccessKey": "MASKED_AWS_SECRET_KEY"}


@pytest.mark.parametrize(
    ("text", "secret", "kind"),
    [
        ("PGPASSWORD=@ psql", "swordfish", "password"),
        ("mysql --password=@", "pä$$w0rt!", "password"),
        ("Server=db;Password=@;Pooling=true", "s3cr3t-pw", "password"),
        ("Set the secret: DB_PASSWORD=@", "hunter2", "password"),
        ("Log in with password: @.", "hunter2", "password"),
        ("**Password:** `@`", "Tr0ub4dor", "password"),
        ("connect(password='@', port=1)", "P@ssw0rd", "password"),
        ('{"db_password":"@"}', "hunter2", "password"),
        ("token: @", noise(24), "credential"),
        ("GET /a?access_token=@&page=2", "9f86d081884c7d65", "credential"),
        ("X-Api-Key: @", "123e4567-e89b-12d3-a456-426614174000", "credential"),
        ('clientSecret = "@"', noise(30) + "+/==", "credential"),
    ],
)
def test_a_value_is_masked_after_a_name_that_gives_it_away(text, secret, kind):
    held, expected = text.replace("@", secret), text.replace("@", f"MASKED_{kind.upper()}")
    assert mask(held) == (expected, [kind])
    assert json.loads(mask(json.dumps(held))[0]) == expected


@pytest.mark.parametrize(
    "password",
    [
        *(f"Rb5{sign}nW82kd" for sign in "!#$%&()*+,-./:;<=>?@[]^_{|}~\\é"),
        *(f"{sign}Rb5nW82kd" for sign in "!#%&*+-./@^~("),
        *("a&7Hq2xz", "Sun{4}dial[9]", "MyPassword77!", noise(200) * 4),
    ],
)
@pytest.mark.parametrize(
    "text",
    [
        "export DB_PASSWORD=@ && make",
        "SMTP_PASS=@",
        "user     = app\npassword     =   @\nport = 1",
        "  password:\t@ # rotated",
        "PASSWORD = '@'",
        "new Client({ password: '@', port: 1 })",
        "deploy --db-password '@' --force",
    ],
)
def test_a_password_is_masked_whole_whatever_it_holds(text, password):
    held, expected = text.replace("@", password), text.replace("@", "MASKED_PASSWORD")
    assert mask(held) == (expected, ["password"])
    assert json.loads(mask(json.dumps(held))[0]) == expected


@pytest.mark.parametrize(
    ("text", "secret", "kind"),
    [
        ('DB_PASSWORD="@" make', "purple otter rides north", "password"),
        ('DB_PASSWORD="@"', ', it\'s 4 \\"u\\"', "password"),
        ("password: '@'", "say \"hi\", it''s 9", "password"),
        ("PIN_PASSWORD=@", "83920174", "password"),
        ("DB_PASSWORD=@", "ab'c9\"x7k", "password"),
        ("'password' => '@',", "swordfish", "password"),
        ('password: str = "@"', "swordfish", "password"),
        ('env["DB_PASSWORD"] = "@"', "swordfish", "password"),
        ("<password>@</password>", "sword fish", "password"),
        ("- name: DB_PASSWORD\n  value: @", "Rb5&nW82kd", "password"),
        ("password      @", "Rb5&nW82kd", "password"),
        ("CREATE ROLE app PASSWORD '@';", "swordfish", "password"),
        ("machine ci login bot password @", "swordfish", "password"),
        ("docker run -e 'DB_PASSWORD=@' app", "two words", "password"),
        ("test_login[password=@]", "short12", "password"),
        ("/login?password=@&next=home", "a(b)7!kq", "password"),
        ("Server=db;Uid=sa;Pwd=@;Initial Catalog=shop", "two w0rds", "password"),
        ("Driver=x;UID=sa;PWD=@;", "{a;b=7xk}", "password"),
        ("app:@\x40tcp(db:3306)/shop", "s3cr3t!", "password"),
        ("docker login -u bot -p @ registry", "swordfish", "password"),
        ("docker login --password @", "swordfish", "password"),
        ("['deploy', '--password', '@']", "swordfish", "password"),
        ("mysql -u root -p@ shop", "swordfish", "password"),
        ("sshpass -p '@' ssh host", "sword fish", "password"),
        ("redis-cli -h db -a @ ping", "swordfish", "password"),
        ("curl -s -u bot:@ localhost", "swordfish", "password"),
        ("curl --user 'bot:@' localhost", "sword fish&1", "password"),
        ("> Authorization: Basic @", "Ym90OnN3b3JkZmlzaA==", "credential"),
        ("curl -H 'authorization: basic @'", "dXNlcjpwYXNz", "credential"),
        ('{"Proxy-Authorization": "Token @"}', noise(12), "credential"),
        ("Authorization: @", noise(32), "credential"),
        ('Authorization: Digest username="bot", response="@"', "9f86d081884c7d65", "credential"),
        ("AccountName=shop;AccountKey=@;EndpointSuffix=core", noise(86) + "==", "credential"),
        ("deploy --api-key @ --yes", noise(32), "credential"),
        ("SESSION_TOKEN=@", noise(200) * 5, "credential"),
        ("api_key      = @", noise(24), "credential"),
        ("SECRET_KEY = '@'", "k7&w(2x!p9#zq4^m", "credential"),
    ],
)
def test_a_credential_is_masked_where_tools_take_one(text, secret, kind):
    held, expected = text.replace("@", secret, 1), text.replace("@", f"MASKED_{kind.upper()}", 1)
    assert mask(held) == (expected, [kind])
    assert might_hold_secret(json.dumps(held))


def test_names_that_differ_only_in_a_secret_stay_apart():
    names = [f"test_login[password={word}]" for word in ("short12", "short13")]
    masked = mask_value({"items": names, "checks": [{"name": names[0]}]})[0]
    assert masked["items"] == [mask_name(name)[0] for name in names]
    assert masked["checks"][0]["name"] == masked["items"][0] != masked["items"][1]
    assert "short1" not in str(masked)
    assert mask_value(masked) == (masked, [])


def test_the_narrow_rules_match_what_stored_hashes_rest_on():
    text = f'DB_PASSWORD="Rb5nW8&2kd" DB_PASS=Rb5nW8 {GITHUB}'
    assert mask(text, narrow=True)[0] == 'DB_PASSWORD="MASKED_PASSWORD&2kd" DB_PASS=Rb5nW8 MASKED_GITHUB_TOKEN'


def test_a_tree_is_masked_by_its_keys_as_its_json_is():
    tree = {
        "db password": "hunter2",
        "DB_PASS": 'a "b" c&d',
        "API_TOKEN": noise(24),
        "token": "color.primary",
        "password": 1.5e100,
    }
    expected = {
        **tree,
        **dict.fromkeys(["db password", "DB_PASS"], "MASKED_PASSWORD"),
        "API_TOKEN": "MASKED_CREDENTIAL",
    }
    assert mask_value(tree)[0] == json.loads(mask(json.dumps(tree))[0]) == expected


def test_a_private_key_is_masked_whole_and_the_text_round_it_kept():
    assert mask(f"before\n{KEY}\nafter") == ("before\nMASKED_PRIVATE_KEY\nafter", ["private key"])
    assert mask(KEY[:110])[0] == "MASKED_PRIVATE_KEY"


@pytest.mark.parametrize(
    "text",
    [KEY[:150] + "\nnext words", KEY[34:], "\n".join(f"12:00:01 job | {line}" for line in KEY_LINES)],
    ids=["no end", "no start", "in a log"],
)
def test_a_cut_or_decorated_key_is_masked(text):
    masked, kinds = mask(text)
    assert kinds == ["private key"]
    assert noise(12) not in masked


@pytest.mark.parametrize(
    ("dump", "load"),
    [
        (json.dumps, json.loads),
        (yaml.safe_dump, yaml.safe_load),
        (lambda value: yaml.safe_dump(value, default_style="|"), yaml.safe_load),
        (lambda value: yaml.safe_dump(value, default_flow_style=True), yaml.safe_load),
    ],
)
def test_masked_json_and_yaml_still_parse(dump, load):
    value = {"a": KEY, "b": KEY[:161], "cVeryLongKeyNameIndeed": [GITHUB, url("hunter2")], "d": KEY_LINES}
    masked = mask(dump(value))[0]
    assert list(load(masked)) == list(value)
    assert noise(12) not in masked


@pytest.mark.parametrize(
    "text",
    [
        "task-sk-1 and risk-" + "0123456789abcdef" * 2,
        "Bearer authentication/authorization, or Bearer ${TOKEN}",
        "0123456789abcdef" * 4,
        "feature/sk-admin-dashboard-layout-for-the-small-screens",
        "npm_config_registry hf_hub_download sk-learn-pipeline ASIA",
        "http://localhost:3000/@vite/client http://host:80?to=a@b.example",
        "ssh://git@host.example:owner/name@v1 docker://alpine:3.20@sha256:00",
        f"Keys start with {BEGIN} and end with {END}.",
        "token: colorPrimaryBackground500, token=spacing-4-desktop, token: heading1FontSize2xl, token: 92.5",
        "password: string; password: required, password: Argon2id, password: 12-character minimum",
        "login(password=hashed, token=tokens[0]) password = form.password2 password=sha1(word) password=os.environ",
        "PASSWORD=$DB_PASS PASSWORD=${X1234} password=<word12> password=******** password=your_word1 password=/run/pw1",
        "Forgot password: 3f2a9c1, reset password: src/auth2/reset.ts:42, test:password:chrome120",
        "secret: my-tls-cert-v2, max_token=1000000000000",
        "--- PASS: TestLogin2 (0.01s), first_pass=enabled, ALL_PASS=always, PWD=/home/Dev/app2, bypass=cache12",
        'input("Password: ") or print("password=" + word + "&user=" + name)',
        '{"password": "must be at least 8 characters", "label": "Password:", "other": "Confirm password"}',
        "password: z.string().min(8), password: Optional[str] = None, password = b64decode(word2)",
        "Use the --password option, or --password-stdin.",
        "Pass --token instead. deploy --token $TOKEN --password --force, PYTHONPATH=$PWD:$PWD/src2",
        '["DB_PASSWORD", "DB_HOST2"]',
        "docker run -u 1000:1000 -p 8080:80 --user builder:builders app; mkdir -p out1; mysql -u root -p shop_db1",
        "Authorization: Basic authentication, Authorization: Bearer <token>, Authorization: role-based",
        url("password", user="user"),
        *(
            url(word)
            for word in ["${PASSWORD}", "$PASSWORD", "{password}", "<password>", "***", "%s", "${{secrets.X}}"]
        ),
    ],
)
def test_what_only_resembles_a_secret_is_left(text):
    assert mask(text) == (text, [])


def test_a_tree_is_masked_keys_included_and_loses_no_value():
    tree = {GITHUB: 1, GITHUB + "x": [None, url("hunter2")]}
    assert mask_value(tree) == (
        {"MASKED_GITHUB_TOKEN": 1, "MASKED_GITHUB_TOKEN_2": [None, url("MASKED_URL_PASSWORD")]},
        ["GitHub token", "URL password"],
    )


PIECES = [
    *(token for _, token in TOKENS),
    *KEY_LINES,
    url("pw"),
    "Bearer ",
    "x://u:",
    "password=",
    "token: ",
    "hunter2",
    "DB_PASS=",
    "curl -u a:",
    "Authorization: Basic ",
    *"&;,:(@ \n\\\"'-/é1",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_masking_is_idempotent_keeps_json_valid_and_is_foreseen(text):
    masked, kinds = mask(text)
    assert mask(masked) == (masked, [])
    assert isinstance(json.loads(mask(json.dumps(text))[0]), str)
    assert len(json.loads(mask(json.dumps([text, {text: text}, text]))[0])) == 3
    assert not kinds or might_hold_secret(json.dumps(text))


def test_an_ordinary_event_fails_the_cheap_test():
    assert not might_hold_secret('{"task": "task-1", "note": "see https://example.org/a", "token":92.5,"a":1}')
    assert not might_hold_secret('{"items":[{"scores":{"token":92.5}}]}')


@needs_shared
def test_real_files_raise_no_false_alarm():
    files = (path for path in CORPUS.rglob("*") if path.is_file())
    found = {path.name: kinds for path in files if (kinds := mask(path.read_text(errors="replace"))[1])}
    assert found == {"02-05-integration-harness-ci-PLAN.md": ["password"]}  # It sets two, for its test containers.
