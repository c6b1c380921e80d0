from ._captions import (
    CLOCK,
    Cue,
    caption_format,
    clock_seconds,
    read_cues,
    transcript_lines,
    without_repeats,
)
from ._config import Settings, load_config, read_config_text
from ._crashpoints import crash_point
from ._encodings import decode_text, decode_writing
from ._errors import ConfigError, HalfPiError, ToolFailed, ToolRefused
from ._home import AlreadyRunning, exclusive, holds_own_clone, home, lock_holder, private_folder
from ._http_server import HttpServer
from ._modes import Verdict, verdict_of
from ._prefixes import check_prefix, has_prefix, simple_words
from ._pushing import without_git_push
from ._runtime import (
    Admission,
    Arguments,
    Decision,
    ExactArguments,
    FrozenCall,
    Gate,
    Ledger,
    Tool,
    ToolRuntime,
    call_digest,
)
from ._schemas import plain_schema
from ._secrets import PackSecret
from ._spans import UNIT_S, seconds_in
from ._statements import ApprovalStatement, GrantStatement, PackScope, Scope, verify_call
from ._stopping import Stopping
from ._web import WebUrl, announcing_web, check_web_url, pairing_link, running_web_process, running_web_url
from ._wording import counted, shortened

__all__ = [
    "CLOCK",
    "UNIT_S",
    "Admission",
    "AlreadyRunning",
    "ApprovalStatement",
    "Arguments",
    "ConfigError",
    "Cue",
    "Decision",
    "ExactArguments",
    "FrozenCall",
    "Gate",
    "GrantStatement",
    "HalfPiError",
    "HttpServer",
    "Ledger",
    "PackScope",
    "PackSecret",
    "Scope",
    "Settings",
    "Stopping",
    "Tool",
    "ToolFailed",
    "ToolRefused",
    "ToolRuntime",
    "Verdict",
    "WebUrl",
    "announcing_web",
    "call_digest",
    "caption_format",
    "check_prefix",
    "check_web_url",
    "clock_seconds",
    "counted",
    "crash_point",
    "decode_text",
    "decode_writing",
    "exclusive",
    "has_prefix",
    "holds_own_clone",
    "home",
    "load_config",
    "lock_holder",
    "pairing_link",
    "plain_schema",
    "private_folder",
    "read_config_text",
    "read_cues",
    "running_web_process",
    "running_web_url",
    "seconds_in",
    "shortened",
    "simple_words",
    "transcript_lines",
    "verdict_of",
    "verify_call",
    "without_git_push",
    "without_repeats",
]
