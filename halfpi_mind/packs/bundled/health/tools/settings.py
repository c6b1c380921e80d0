"""The settings in force on one Hand."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from halfpi_core.packkit import Failure

from . import limits

Check = Literal["disk", "inodes", "memory", "load", "service", "backup", "offline", "all"]

_LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str) else value or [])
_Names = Annotated[list[Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")]], Field(max_length=limits.ITEMS), _LISTED]
_Percent = Annotated[float, Field(gt=0, le=100)]
_Amount = Annotated[float, Field(gt=0)]


class Settings(BaseModel):
    """The defaults are in HAND.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    disks: _Names = []
    disk_percent: _Percent
    inode_percent: _Percent
    memory_percent: _Percent
    load_per_core: _Amount
    services: _Names = []
    backups: _Names = []
    backup_hours: _Amount
    skip: Annotated[list[Check], _LISTED] = []

    def wants(self, check: str) -> bool:
        return check not in self.skip and "all" not in self.skip


def settings_for(given: Mapping[str, Any], device: str) -> Settings:
    """A mistake for any device is a `Failure` on all, so that it cannot hide behind an offline one."""
    common = {name: value for name, value in given.items() if name != "devices"}
    chosen = _read(common, "")
    for name, own in given.get("devices", {}).items():
        if not isinstance(own, dict):
            raise Failure(f"The setting devices.{name} must be an object.", 'For example: {"disk_percent": 95}.')
        settings = _read(common | own, f"devices.{name}.")
        if name.casefold() == device.casefold():
            chosen = settings
    return chosen


def _read(values: Mapping[str, Any], prefix: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        unknown = first["type"] == "extra_forbidden"
        cause = f"The settings are {', '.join(Settings.model_fields)}" if unknown else first["msg"]
        advice = "Change it with `halfpi pack configure health --set`."
        raise Failure(f"The setting {prefix}{first['loc'][0]} is wrong. {cause}.", advice) from None
