"""No image is built here. These run what can run without an engine."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml

from tests.support.world import until

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def words_of(pattern, port):
    return json.loads(re.search(pattern, DOCKERFILE, re.MULTILINE)[1].replace("15708", str(port)))


def test_the_image_s_command_serves_an_empty_home_and_its_health_check_tells(world):
    mind = world.mind
    (program,), command = words_of(r"^ENTRYPOINT (.*)", mind.port), words_of(r"^CMD (.*)", mind.port)
    _, *check = words_of(r"^HEALTHCHECK .*\n +CMD (.*)", mind.port)

    def is_healthy():
        return subprocess.run([sys.executable, *check], env={}, capture_output=True).returncode == 0

    assert program == "halfpi-mind" and not is_healthy()
    process = mind.spawn("mind", *(word.replace("0.0.0.0", "127.0.0.1") for word in command))
    until(mind.healthy)
    assert is_healthy()
    process.terminate()
    assert process.wait(60) == 0


def test_the_build_gets_what_the_wheel_needs_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    needed = {"pyproject.toml", ".ci/constraints.txt", project["project"]["readme"]}
    needed |= set(project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"])
    assert rules[0] == "*" and {rule[1:] for rule in rules if rule.startswith("!")} == needed
    assert re.search(r'"/source\[(\w+)\]"', DOCKERFILE)[1] in project["project"]["optional-dependencies"]


def test_compose_keeps_the_image_s_home_in_a_volume():
    mind = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["mind"]
    assert mind["volumes"] == ["mind:" + re.search(r"HALFPI_HOME=(\S+)", DOCKERFILE)[1]]
    assert mind["ports"][0].endswith(":" + re.search(r"^EXPOSE (\d+)", DOCKERFILE, re.MULTILINE)[1])


def test_no_container_s_log_grows_for_ever():
    for file, name in (("compose.yaml", "mind"), ("compose.postgresql.yaml", "postgres")):
        assert yaml.safe_load((ROOT / file).read_text())["services"][name]["logging"] == {"driver": "local"}
