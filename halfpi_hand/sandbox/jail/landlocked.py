"""The Landlock back end: a ruleset and a seccomp filter, with the keeper deciding what neither can."""

from contextlib import closing
from functools import cache

from halfpi_hand.keeper.protocol import Request, Streams
from halfpi_hand.sandbox.jail import attributes, kernel, landlock, seccomp
from halfpi_hand.sandbox.jail.base import Jail, fork_into, make_temp, remove_temp, remove_tree
from halfpi_hand.sandbox.jail.plan import Plan, Rule
from halfpi_hand.sandbox.jail.supervisor import Supervisor


class Landlocked(Jail):
    def __init__(self, request: Request, plan: Plan) -> None:
        super().__init__(request)
        self._plan, self._temp = plan, ""
        self._capabilities = b""
        self._supervisor: Supervisor | None = None

    @staticmethod
    def prepare() -> None:
        for network in (False, True):
            _filter(landlock.abi(), network)

    def start(self, streams: Streams) -> int:
        plan = self._plan
        self._capabilities = kernel.suspend_capabilities()  # since the keeper acts for the command
        self._temp = make_temp(plan, self._request.spool)
        environment = plan.variables(self._temp) | self._environment
        try:
            ruleset, program = landlock.ruleset_for(plan, self._temp), _filter(plan.landlock_abi, plan.network)
        except OSError as error:
            raise OSError(f"the sandbox did not start: {error}") from None

        def confine() -> list[int]:
            kernel.drop_capabilities()
            ruleset.enforce()
            return [seccomp.install(program)]

        with closing(ruleset):
            pid, (self.questions,) = fork_into(self._request.argv, environment, streams, confine)
        writable = [self._temp, *plan.paths(Rule.WRITE), *([plan.cache] if plan.cache and plan.writes else [])]
        self._supervisor = Supervisor(self.questions, [*writable, *filter(None, [plan.guest])])
        return pid

    def answer(self) -> None:
        if self._supervisor and not self._supervisor.answer():
            self.questions = None

    def clean_up(self) -> list[str]:
        remove_tree(self._temp)
        remove_temp(self._request.spool)
        return []

    def release_keeper(self) -> bool:
        kernel.set_capabilities(self._capabilities)
        return True


@cache
def _filter(abi: int, network: bool) -> bytes:
    supervised = [name for name in attributes.CALLS if name != "truncate" or abi < landlock.ABI_TRUNCATE]
    return seccomp.for_landlock(abi, supervised, network=network)
