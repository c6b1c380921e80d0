"""The tools. Each ends by telling the model what to do next."""

from halfpi_core.packkit import Call, Failure, Result

from . import limits, report, verdicts
from .brief import read_exclusions
from .companies import Company
from .directories import Directories
from .domains import domain_of
from .hunt import Hunt, Row
from .ledger import Outcome


def begin(call: Call) -> Result:
    with Hunt.resumed(call) as hunt:
        hunt.ledger.settle(call.run.get("last_completed_id"))
        hunt.progress.excluded = read_exclusions(call)
        _read_directories(hunt)
        hunt.advance()
        if not (hunt.brief.search or hunt.progress.shown or _has_more(hunt)):
            return _deliver(call, hunt)
        return _go_on(hunt, *hunt.progress.notes)


def add(call: Call) -> Result:
    with Hunt.resumed(call) as hunt:
        websites = call.args["websites"]
        if websites and not hunt.brief.search:
            raise Failure("Searching is off, so only the directories' companies are judged.", _next_step(hunt))
        if len(websites) > limits.ADDED_AT_ONCE:
            raise Failure(f"Add at most {limits.ADDED_AT_ONCE} sites in one call.")
        hunt.progress.searched |= bool(websites)
        said = [f"{site[:100]}: {hunt.offer(site, 'search') or 'queued'}" for site in websites]
        return _advanced(hunt, *said)


def judge(call: Call) -> Result:
    with Hunt.resumed(call) as hunt:
        brief, (row, company) = hunt.brief, _take_shown(call, hunt)
        row.verdicts = verdicts.check(call.args["verdicts"], brief.criteria, company)
        row.score = verdicts.score(brief.criteria, row.verdicts)
        if unmet := verdicts.unmet(brief.criteria, row.verdicts):
            row.why = f"Not shown to meet: {', '.join(unmet)}."
        elif row.score < brief.min_score:
            row.why = f"The score is below {brief.min_score}."
        row.outcome = Outcome.NO_FIT if row.why else Outcome.LEAD
        return _advanced(hunt, f"{row.domain} scores {row.score}: {row.outcome}.")


def skip(call: Call) -> Result:
    with Hunt.resumed(call) as hunt:
        row, _ = _take_shown(call, hunt)
        row.why, row.facts = call.args["reason"][: limits.REASON_CHARS], {}
        return _advanced(hunt, f"{row.domain} is skipped.")


def export(call: Call) -> Result:
    with Hunt.resumed(call) as hunt:
        if hunt.progress.shown or _has_more(hunt):
            raise Failure("A company is still waiting.", _next_step(hunt))
        return _deliver(call, hunt)


def _read_directories(hunt: Hunt) -> None:
    """They take turns, until there are as many untried sites as the run may visit."""
    directories = Directories(hunt.crawler, hunt.ledger, hunt.progress.notes)
    open_ones, untried = {url: directories.sites(url) for url in hunt.brief.directories}, 0
    while open_ones and untried < hunt.most_visits:
        for url, sites in list(open_ones.items()):
            if (site := next(sites, None)) is None:
                del open_ones[url]
            elif hunt.offer(site, url) is None and not hunt.ledger.last_failed_at(domain_of(site)):
                untried += 1
    failed = sorted(filter(hunt.ledger.last_failed_at, hunt.progress.queue), key=hunt.ledger.last_failed_at)
    for domain in failed[hunt.brief.companies :]:  # or dead links would use up the visits that a search needs
        del hunt.progress.queue[domain]


def _take_shown(call: Call, hunt: Hunt) -> tuple[Row, Company]:
    """The company that the call names, and its new row, which says `skipped` until it is given verdicts."""
    progress = hunt.progress
    if progress.shown is None or domain_of(call.args["company"]) != progress.shown[1].domain:
        raise Failure(f"{call.args['company'][:100]} is not the company that is shown.", _next_step(hunt))
    (candidate, company), progress.shown = progress.shown, None
    url, facts = company.pages["home"].url, company.facts
    row = Row(domain=company.domain, url=url, found_by=candidate.found_by, facts=facts, outcome=Outcome.SKIPPED)
    progress.rows.append(row)
    return row, company


def _has_more(hunt: Hunt) -> bool:
    return bool(hunt.progress.queue) and not hunt.is_full


def _advanced(hunt: Hunt, *said: str) -> Result:
    if hunt.progress.shown:
        return Result("\n".join([*said, _next_step(hunt)]))
    before = len(hunt.progress.rows)
    hunt.advance()
    return _go_on(hunt, *said, *(f"{row.domain} was not read: {row.why}" for row in hunt.progress.rows[before:]))


def _go_on(hunt: Hunt, *said: str) -> Result:
    lines, brief = list(said), hunt.brief
    if hunt.progress.shown:
        company = hunt.progress.shown[1]
        topics = " ".join(criterion.text for criterion in brief.criteria)
        lines += [f"Company {company.domain}", *company.shown(topics), "Criteria:"]
        lines += [f"{number}. {criterion.text}" for number, criterion in enumerate(brief.criteria, 1)]
    return Result("\n".join([*lines, _next_step(hunt)]))


def _next_step(hunt: Hunt) -> str:
    if hunt.progress.shown:
        return f"Call judge for {hunt.progress.shown[1].domain}, or skip if it is no company's own site."
    if _has_more(hunt):
        return "Some sites were slow. Call add with an empty list to go on."
    if hunt.is_full or not hunt.brief.search:
        return "That is all for this run. Call export."
    room = hunt.brief.companies - hunt.judged
    return f"There is room for {room} more. Use web_search and call add, or call export if searches bring nothing new."


def _deliver(call: Call, hunt: Hunt) -> Result:
    progress = hunt.progress
    unread = [f"{row.domain}: {row.why}" for row in progress.rows if row.outcome is Outcome.UNREAD]
    if len(unread) == len(progress.rows) and not progress.dropped:
        causes = [*progress.notes, *unread[:5]] or ["No site was added from a web search."]
        advice = "Check the directories, the profile, the Hand's network and Mind's web search."
        raise Failure(" ".join(["No company could be looked at.", *causes]), advice, done=True)
    report.write_files(call.output, hunt)
    hunt.ledger.note_export(call.run["id"], hunt.brief.fingerprint, ((it.domain, it.outcome) for it in progress.rows))
    has_news = progress.notes or any(row.outcome is Outcome.LEAD for row in progress.rows)
    return Result(report.summary(hunt, call.run["id"]), done=True, notify=None if has_news else False)
