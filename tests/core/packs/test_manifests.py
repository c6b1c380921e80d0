import re
from pathlib import Path

import pytest

from halfpi_core.packs import (
    Bundle,
    Manifest,
    Metric,
    Overrides,
    PackError,
    Rights,
    check_arguments,
    check_inputs,
    configured,
    fill,
    fill_text,
    read_bundle,
    template_values,
    tool_schema,
)

SAMPLES = Path(__file__).parent / "samples"
NOTES = (SAMPLES / "notes/HAND.toml").read_text(encoding="utf-8")
MIRROR = (SAMPLES / "mirror/HAND.toml").read_text(encoding="utf-8")
TOOL = '[[hand.tools]]\nname = "count"\ncommand = ["wc"]\n'
SHELL = '[hand.permissions]\nrequires = ["shell.exec"]\n'


def of(text):
    return Bundle.of({"HAND.toml": text.encode() if isinstance(text, str) else text})


def pack(rest=""):
    return of(f'[hand]\nname = "p"\ndescription = "Go"\n{rest}')


def event(type, pattern):
    return f"[[hand.triggers.events]]\ntype = '{type}'\npattern = '{pattern}'\n"


def test_the_sample_is_understood():
    bundle = of(NOTES)
    notes = bundle.manifest
    assert (notes.name, notes.timeout, notes.max_concurrent, notes.requires_approval) == ("notes", 240, 2, True)
    assert notes.description == "每周整理一次会议记录，并列出待办事项"
    assert (notes.rate_limit.max_requests, notes.triggers.missed, bundle.warnings) == (4, "skip", ())
    assert [notes.permits(tool) for tool in ("grep", "get_state", "write_file", "a.b")] == [True, True, False, False]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk", "gb18030"])
def test_every_editors_copy_is_the_same_pack(codec, ending):
    assert of(NOTES.replace("\n", ending).encode(codec)).digest == of(NOTES).digest


@pytest.mark.parametrize(
    ("codec", "words"),
    [("cp1252", "Résumé für die Woche"), ("cp932", "毎週のメモをまとめる"), ("cp950", "每週整理一次會議記錄")],
)
def test_other_code_pages_are_read(codec, words):
    assert of(f'[hand]\nname = "p"\ndescription = "{words}"'.encode(codec)).manifest.description == words


@pytest.mark.parametrize(
    "spell", [str.upper, str.title, lambda key: key.replace("_", "-"), lambda k: k.replace("_", "")]
)
@pytest.mark.parametrize("text", [NOTES, MIRROR], ids=["ours", "openfang"])
def test_keys_are_read_in_any_spelling(text, spell):
    respelled = of(re.sub(r"(?m)^(?!limit)(\[+[a-z_.]+\]+$|[a-z_]+(?= = ))", lambda key: spell(key[0]), text))
    assert (respelled.manifest, respelled.warnings) == (of(text).manifest, of(text).warnings)


def test_fixed_words_are_read_in_any_case():
    words = r'"(notes|data|auto|skip|Europe/Berlin|schedule.cron|30 2.*|file.read|operator.read|select)"|"brief"$'
    assert of(re.sub(words, lambda word: word[0].upper(), NOTES, flags=re.M)).manifest == of(NOTES).manifest


@pytest.mark.parametrize("text", [NOTES.replace("[hand]", "").replace("hand.", ""), NOTES.replace("[hand.", "[")])
def test_tables_may_stand_outside_hand(text):
    assert of(text).manifest == of(NOTES).manifest


@pytest.mark.parametrize(
    ("rest", "warning"),
    [
        ("requires_aproval = true", "hand.requires_aproval: unknown key, ignored. Did you mean requires_approval?"),
        ("[hand.audit]\nretention_day = 3", "hand.audit.retention_day: unknown key, ignored. Did you mean retention_"),
        ("[hand.audit]\nworktree = true", "hand.audit.worktree: unknown key, ignored. It belongs in [hand]"),
        ("log_inputs = false", "It belongs in [hand.audit]"),
        ("[hand.zzz]\na = 1", "hand.zzz: unknown key"),
        (TOOL + "acess = 'host'", "hand.tools[1].acess: unknown key, ignored. Did you mean access?"),
        ("permissions.requires = ['file.reed']", "'file.reed', not granted. Did you mean file.read?"),
        ("permissions.roles = ['admin']", "nobody holds the role 'admin'"),
        (event("schedule.corn", "* * * * *"), "'schedule.corn', which never fires. Did you mean schedule.cron?"),
        ("parameters = [{name = 'a', type = 'colour'}]", "unknown type 'colour', taken as text"),
        ("prompt = '{{topik}}'\nparameters = [{name = 'topic'}]", "{{topik}} is no input or setting"),
        ("triggers.manual = false", "Nothing starts it"),
        *((event("file.changed", each), "relative to that") for each in ("~/in/*", "/home/ann/in/", "../in/*.md")),
        *((event("file.changed", each), "event of its own") for each in ("*.{md,txt}", "*.md, *.txt", "*.md *.txt")),
        ("triggers.schedule = false\n" + event("schedule.interval", "1h"), "Its schedule never fires"),
        ("triggers.webhook = true\nparameters = [{name = 'a', required = true}]", "automatic starts are refused"),
    ],
)
def test_what_is_ignored_is_named(rest, warning):
    (only,) = pack(rest).warnings
    assert warning in only


@pytest.mark.parametrize("pattern", ["Scan *.pdf", "/inbox/*", "!~*", "Smith, Ann/*.md"])
def test_a_file_pattern_that_can_match_gets_no_warning(pattern):
    assert not pack(event("file.changed", pattern)).warnings


def test_warnings_are_bounded():
    warnings = pack("\n".join(f"key{n} = 1" for n in range(20_000))).warnings
    assert (len(warnings), warnings[-1]) == (51, "There are more.")


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("type = “data”", "line 4 .*typographic quotes"),
        ("timeout ＝ 3", "full-width"),
        ("worktree = True", "in lower case"),
        ("timeout = 0", "hand.timeout: expected greater than 0"),
        ("timeout = true", "hand.timeout: expected a number"),
        ("timeout = 'soon'", "hand.timeout: expected a whole number"),
        ("timeout = 1\nTimeout = 2", "timeout is given twice"),
        ("mode = 'atuo'", "Did you mean 'auto'"),
        ("config.a = nan", "finite number"),
        ("config.a = " + "[" * 40 + "]" * 40, "nest up to 16"),
        ("triggers.timezone = 'Berlin'", "Did you mean Europe/Berlin"),
        ("triggers.schedule = '0 8 * * *'", "only a switch"),
        (event("schedule.cron", "0 25 * * *"), r"events\[1\].pattern: .*bad hour"),
        (event("schedule.cron", "0 0 8 * * *"), "Leave out the seconds"),
        (event("schedule.cron", "0 0 30 2 *"), "day"),
        (event("schedule.interval", "5s"), "from 1m"),
        (event("chat.intent", "(back"), "not a regular expression"),
        ("commands = ['ls']", "shell.exec"),
        ('commands = ["ls \\u202e"]\n' + SHELL, r"U\+202E"),
        ("result_from = 'cuont'\n" + TOOL, "Did you mean count"),
        (TOOL + TOOL, "two tools named 'count'"),
        (TOOL.replace("count", "read_file"), "built-in tool"),
        (TOOL.replace('["wc"]', '"wc -l"'), "one by one"),
        (TOOL + "secrets = ['KEY']", "not among the secrets"),
        ("prepare = [{tool = 'web_fetch'}]", 'Add "web.fetch"'),
        ("secrets = ['HALFPI_HOME']", "reserved"),
        ("parameters = [{name = 'a', type = 'password'}]", "hand.secrets"),
        ("parameters = [{name = 'a', type = 'integer', default = 'x'}]", "default does not fit"),
        ("config.a = 'x'\nsettings = [{name = 'a', type = 'integer'}]", "setting a cannot be 'x'"),
    ],
)
def test_a_mistake_is_named(rest, cause):
    with pytest.raises(PackError) as error:
        pack(rest)
    assert re.search(cause, f"{error.value} {error.value.advice}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "describes no pack"),
        ("[hand]\nnmae = 'a'", "(?s)name: this key is required.*Did you mean name"),
        ("[[hand]]\nname = 'a'", "not one table"),
        ("[hand]\nname = '../a'", "hand.name: expected"),
        (b"PK\x03\x04\0\0\0\x08\0\1\2", "not a text file"),
    ],
)
def test_what_is_no_manifest_is_refused(text, cause):
    with pytest.raises(PackError, match=cause):
        of(text)


@pytest.mark.slow
def test_a_value_of_any_wrong_type_is_an_error_or_a_warning_and_never_a_crash():
    ours = NOTES + TOOL + "[[hand.prepare]]\ntool = 'count'\n"
    for text in (ours.replace('"""\n', '"').replace(",\nin", "").replace('."""', '"'), MIRROR):
        lines = text.splitlines()
        for index, line in enumerate(lines):
            key = line.partition(" = ")[0] if " = " in line else line.strip("[]").rpartition(".")[2]
            for value in ("[[1]]", "{a = 1}", "2027-01-01", "false") if key else ():
                try:
                    bundle = of("\n".join([*lines[:index], f"{key} = {value}", *lines[index + 1 :]]))
                except PackError as error:
                    assert str(error).startswith("HAND.toml")
                else:
                    assert Manifest.model_validate_json(bundle.manifest.model_dump_json()) == bundle.manifest


def test_openfangs_dialect_is_translated_and_gets_nothing_for_free():
    bundle = read_bundle(SAMPLES / "mirror")
    mirror = bundle.manifest
    assert (mirror.name, mirror.title, mirror.dialect, mirror.mode) == ("mirror", "Site Mirror", "openfang", "normal")
    assert mirror.permissions.requires == ("shell.exec", "file.read", "web.fetch", "mcp.archive")
    assert (mirror.triggers.events, mirror.commands, Rights.of(mirror).access) == ((), (), "read")
    assert mirror.needs.programs == ("wget",)
    assert mirror.needs.install == {
        "wget": "Debian: `sudo apt install wget`.",
        "SITE_AUTH": "Open the site's settings. Make a token.",
    }
    assert dict(mirror.agent) == {"max_tokens": 2048, "temperature": 0.2, "max_iterations": 12, "model": None}
    assert mirror.prompt.startswith("Copy the site with shell_exec.\n\n# Wget\nUse --mirror.\n\n")
    assert "shell_exec is exec_command" in mirror.prompt and "memory_store is set_state" in mirror.prompt
    assert "tools: these have no counterpart, and are left out: knowledge_query, schedule_create." in bundle.warnings
    assert not any("unknown key" in warning for warning in bundle.warnings)


@pytest.mark.parametrize("line", ['api_key_env = "KEY"', 'base_url = "http://nas"', "heartbeat_interval_secs = 60"])
def test_an_openfang_setting_that_has_no_effect_here_is_named(line):
    warnings = of(f'id = "x"\n[agent]\nsystem_prompt = "Go."\n{line}\n').warnings
    assert any(f"agent.{line.split()[0]}: ignored" in warning for warning in warnings), warnings


def test_openfangs_keys_and_tokens_become_secrets_and_not_settings():
    mirror = of(MIRROR).manifest
    assert {s.name: s.optional for s in mirror.secrets} == {
        "SITE_AUTH": False,
        "CHAT_BOT_TOKEN": True,
        "BUCKET_KEY": True,
    }
    assert mirror.config == {"store": "disk", "images": True, "agent_name": "mirror/1"}
    assert mirror.environment() == {"MIRROR_AGENT": "mirror/1"}
    assert "left-in-the-file" not in mirror.model_dump_json() + str(of(MIRROR).warnings)
    with pytest.raises(PackError, match="no setting named 'chat_bot_token'"):
        configured(mirror, Overrides(settings={"chat_bot_token": "x"}))


def test_openfangs_dialect_may_sit_under_hand():
    assert of("[hand]\n" + re.sub(r"(?m)^\[+", r"\g<0>hand.", MIRROR)).manifest == of(MIRROR).manifest


@pytest.mark.parametrize(
    ("format", "value", "text"),
    [("number", "1200", "1,200"), ("percentage", 4.5, "4.5%"), ("duration", 3725, "1:02:05"), ("number", "nan", "nan")],
)
def test_a_metric_has_its_format(format, value, text):
    assert Metric(label="a", key="a", format=format).text(value) == text


@pytest.mark.parametrize(
    ("type", "typed", "value", "wrong"),
    [
        ("int", " １２ ", 12, "1.5"),
        ("float", "2.5", 2.5, "2,5"),
        ("number", "1e3", 1000, "inf"),
        ("bool", "No", False, "perhaps"),
        ("url", " https://example.org/a ", "https://example.org/a", "file:///etc/passwd"),
        ("array", "a, b，c", ["a", "b", "c"], '["a"'),
        ("list", '["a, b"]', ["a, b"], [["a"]]),
        ("list", "http://a/Paris,_Texas,http://b/?c=1,2, d", ["http://a/Paris,_Texas", "http://b/?c=1,2", "d"], {}),
        ("list", "http://a,b,http://c/,d,e/f,g", ["http://a", "b", "http://c/", "d", "e/f", "g"], {}),
        ("path", "a b/c", "a b/c", "a\nb"),
        ("string", 5, "5", "a\0"),
    ],
)
def test_inputs_get_their_types(type, typed, value, wrong):
    manifest = pack(f"parameters = [{{name = 'x', type = '{type}'}}]").manifest
    assert check_inputs(manifest, {"X": typed}) == check_inputs(manifest, {"x": value}) == {"x": value}
    assert check_inputs(manifest, {"x": ""}) == {}
    with pytest.raises(PackError, match=r"The input x cannot be .*expected"):
        check_inputs(manifest, {"x": wrong})


def test_a_tools_arguments_are_checked_as_its_schema_says():
    arguments = "arguments = [{name = 'file', required = true}, {name = 'unit', options = ['l', 'w'], default = 'l'}]"
    tool = pack(TOOL + arguments).manifest.tool("count")
    assert tool_schema(tool) == {
        "type": "object",
        "properties": {
            "file": {"type": "string"},
            "unit": {"type": "string", "enum": ["l", "w"], "description": "Default: l"},
        },
        "required": ["file"],
    }
    assert check_arguments(tool, {"file": "a"}) == {"file": "a", "unit": "l"}
    with pytest.raises(PackError, match=r"Did you mean file\?.*file is required.*one of: l, w"):
        check_arguments(tool, {"fiel": "a", "unit": "c"})
    with pytest.raises(PackError, match="over 262,144 bytes"):
        check_arguments(tool, {"file": "字" * 90_000})


def test_an_inserted_value_is_not_filled_in_again():
    values = template_values(of(NOTES).manifest, {"depth": "{{limit}}"})
    assert fill_text("{{ depth }} {{LIMIT}} {{other}}", values) == "{{limit}} 7 {{other}}"
    assert fill({"a": ["{{limit}}", "n={{limit}}"]}, values) == {"a": [7, "n=7"]}


def test_overrides_replace_the_manifests_values():
    notes = of(NOTES).manifest
    overrides = Overrides(settings={"Limit": "3"}, schedule=("Every 2 hours",), timezone="", notify={"result": True})
    changed = configured(notes, overrides)
    assert (changed.config, changed.triggers.timezone, changed.notify.result) == ({"limit": 3}, None, True)
    assert [(each.type, each.pattern) for each in changed.triggers.schedules] == [("schedule.interval", "2h")]
    assert configured(notes, Overrides(schedule=())).triggers.schedules == ()
    assert overrides.fitting(pack().manifest).settings == {}
    for wrong in ({"settings": {"limit": "many"}}, {"schedule": ("often",)}, {"timezone": "Mars"}):
        with pytest.raises(PackError, match=r"many|often|Mars"):
            configured(notes, Overrides(**wrong))


@pytest.mark.parametrize(
    ("less", "more", "line"),
    [
        ("", "mode = 'auto'", "Mode: auto"),
        ("", SHELL, "shell.exec"),
        ("requires_approval = true", "", "Needs no approval to start"),
        ("worktree = true", "", "Works on"),
        ("max_tokens = 10", "max_tokens = 11", "11 tokens"),
        (SHELL, "commands = ['make']\n" + SHELL, "at write: make"),
        (TOOL, TOOL + "access = 'network'", "at network: wc"),
        (TOOL + "approval = true", TOOL, "count without asking"),
        ("", "secrets = ['KEY']", "secret KEY"),
        (f"secrets = ['KEY']\n{TOOL}secrets = []", f"secrets = ['KEY']\n{TOOL}", "Gives KEY"),
        (TOOL, "prepare = [{tool = 'count', each_device = true}]\n" + TOOL, "every device"),
        ("", "permissions.roles = ['operator.read']", "Agents may start"),
        ("", "triggers.webhook = true", "webhook"),
        ("", event("schedule.interval", "1h"), "schedule: 1h"),
    ],
)
def test_more_rights_are_noticed_and_fewer_are_not(less, more, line):
    narrow, wide = (Rights.of(pack(text).manifest) for text in (less, more))
    assert line in "\n".join(wide.beyond(narrow))
    assert narrow.beyond(wide) == wide.beyond(wide) == ()


def test_a_command_cannot_forge_a_line_of_the_rights():
    lines = Rights.of(pack('commands = ["ls\\nMode: strict"]\n' + SHELL).manifest).lines
    assert "Runs without asking, at write: ls⏎Mode: strict" in lines


@pytest.mark.parametrize("line", ["version = {}", "mode = {}", "config.a = [{}]"])
def test_a_number_too_long_to_print_is_refused_wherever_it_is(line):
    with pytest.raises(PackError, match="too long"):
        pack(line.format("0x" + "f" * 5000))


def test_a_settings_name_holds_no_control_character():
    with pytest.raises(PackError, match=r"U\+001B") as caught:
        pack('config."a\\u001b[2J" = 1')
    assert "\x1b" not in str(caught.value)
