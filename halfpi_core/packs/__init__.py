"""Packs as data: their files, their manifest, the rights that they ask for, and when they fire."""

from halfpi_core.packs._base import pack_name
from halfpi_core.packs._bundle import Bundle
from halfpi_core.packs._capabilities import CAPABILITIES, STATE_TOOLS
from halfpi_core.packs._errors import PackError
from halfpi_core.packs._folders import manifests_in, read_bundle
from halfpi_core.packs._manifest import (
    AgentLimits,
    Audit,
    GrantedCommand,
    Manifest,
    Metric,
    Needs,
    Notify,
    PackTool,
    Permissions,
    PrepareStep,
    RateLimit,
    Secret,
    WorkflowStep,
    check_arguments,
    check_inputs,
    firings,
    tool_schema,
)
from halfpi_core.packs._overrides import Overrides, configured, schedule_event
from halfpi_core.packs._parameters import Option, Parameter, ParameterType, Setting, as_text
from halfpi_core.packs._rights import Rights
from halfpi_core.packs._schedule import local_zone, zone_named
from halfpi_core.packs._scope import scope_of
from halfpi_core.packs._templates import fill, fill_text, template_values
from halfpi_core.packs._triggers import Event, EventType, Triggers

__all__ = [
    "CAPABILITIES",
    "STATE_TOOLS",
    "AgentLimits",
    "Audit",
    "Bundle",
    "Event",
    "EventType",
    "GrantedCommand",
    "Manifest",
    "Metric",
    "Needs",
    "Notify",
    "Option",
    "Overrides",
    "PackError",
    "PackTool",
    "Parameter",
    "ParameterType",
    "Permissions",
    "PrepareStep",
    "RateLimit",
    "Rights",
    "Secret",
    "Setting",
    "Triggers",
    "WorkflowStep",
    "as_text",
    "check_arguments",
    "check_inputs",
    "configured",
    "fill",
    "fill_text",
    "firings",
    "local_zone",
    "manifests_in",
    "pack_name",
    "read_bundle",
    "schedule_event",
    "scope_of",
    "template_values",
    "tool_schema",
    "zone_named",
]
