import pytest

from gateway_core.wire import Access
from halfpi_hand.policy.source import LoadedPolicy
from halfpi_hand.sandbox.hints import hint


@pytest.mark.parametrize(
    ("output", "advised"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", None),
        ("FileNotFoundError: notes.txt", None),
        ("TypeError: filePermissions is undefined", None),
        ("AttributeError: no attribute 'fileAccess'", None),
        ("npm error code ENOTFOUND", "no network"),
        ("Error: EROFS, open 'out.txt'", "cannot change the workspace"),
    ],
)
def test_an_error_code_counts_only_as_a_whole_word(tmp_path, output, advised):
    (tmp_path / "work").mkdir()
    (path := tmp_path / "hand.toml").write_text(f'workspaces = [{{name = "work", path = "{tmp_path}/work"}}]')
    said = hint(output, Access.READ, f"{tmp_path}/work", LoadedPolicy.load(path))
    assert advised in said if advised else said == ""
