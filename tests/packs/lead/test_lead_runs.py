"""The lead pack, through the three real processes."""

import pytest

from tests.packs.lead.firms import CRITERIA, FITS, ROASTS, WHOLESALE, domain, html, links, paths, rows_of
from tests.support.model_server import call
from tests.support.pack_runs import ended
from tests.support.site import Site
from tests.support.world import until


def configure(world, **settings):
    world.face.cli("pack", "configure", "lead", *(f"--set={name}={value}" for name, value in settings.items()))


def approved_run(world):
    started = world.face.json("pack", "run", "lead", "--detach")
    (approval,) = until(lambda: world.call("approvals"))
    assert approval.tool == "start_pack"
    world.call("approve", approval.id)
    return ended(world, world.call("pack_run", started["id"]))


def exported(world, run):
    world.face.cli("pack", "download", run.id, "output/leads.csv", "--to", str(folder := world.root / run.id))
    (file,) = folder.rglob("leads.csv")
    assert file.read_bytes().startswith(b'\xef\xbb\xbf"score","domain"')
    return rows_of(file)


@pytest.mark.slow
def test_a_second_run_delivers_only_what_is_new_and_a_dead_directory_fails_clearly(world, firms):
    listed, found = firms.roastery("Café Nörd", telephone="+44 113 496 0000"), firms.roastery('=HYPERLINK("x")')
    customer, dead, engine = firms.roastery(), firms.broken(), firms.enter_context(Site())
    directory = firms.directory(dead, listed, customer)
    engine.hits = [(f"{found.url}/blog/1", "A roastery", "Coffee")]
    world.start(tables=f'[web]\nsearch = "searxng"\nsearch_url = "{engine.url}"\n')
    world.face.cli("pack", "enable", "lead")
    assert "profile" in world.face.cli("pack", "run", "lead", ok=False).stderr

    hiring = "3 | yes | It has a vacancy. | careers | looking for a head roaster"
    script = world.model.script(
        call("judge", company=domain(listed), verdicts=[ROASTS, WHOLESALE, "3 | yes | So. | home | Ten open posts"]),
        call("export"),
        call("judge", company=domain(listed), verdicts=FITS),
        call("web_search", query="coffee roasters"),
        lambda request: call("add", websites=[request.results[-1].splitlines()[1], listed.url]),
        call("judge", company=domain(found), verdicts=[ROASTS, WHOLESALE, hiring]),
        call("export"),
    )
    configure(world, profile=script, criteria=CRITERIA, directories=directory.url, exclude=domain(customer), delay=0)
    first = approved_run(world)
    assert first.status == "completed", first.error
    assert first.output.startswith(f"2 new leads.\n\n- {domain(found)}: 100\n- {domain(listed)}: 75\n")
    assert "Judged 2, could not be read 1, excluded 1." in first.output
    said = "\n".join(message.text for message in world.model.requests[-1].messages)
    assert "Criterion 3: the quotation is not on that page" in said and "A company is still waiting" in said
    assert "sales@bean.example" in said and "jane.doe" not in said
    best, second = exported(world, first)
    assert (best["name"], best["found by"], best["score"]) == ('\'=HYPERLINK("x")', "search", "100")
    assert best["Is hiring (weight 1): source"] == f"{found.url}/jobs/"
    assert best["Is hiring (weight 1): quotation"] == "looking for a head roaster"
    assert (second["name"], second["phone"], second["email"]) == (
        "Café Nörd",
        "'+44 113 496 0000",
        "sales@bean.example",
    )

    newcomer, alias, asked = firms.roastery("Newcomer"), firms.alias(found), len(world.model.requests)
    directory.pages["/"] = html(links(listed.url, alias.url, newcomer.url, customer.url))
    script = world.model.script(call("judge", company=domain(newcomer), verdicts=FITS), call("export"))
    configure(world, profile=script, search="false")
    again = approved_run(world)
    assert [row["name"] for row in exported(world, again)] == ["Newcomer"]
    assert "Judged 1, seen before 2, excluded 1." in again.output
    assert paths(listed) == paths(found) == ["/robots.txt", "/", "/about", "/p/7", "/jobs/"]
    assert not customer.visits and len(world.model.requests) == asked + 2

    directory.pages.clear()
    failed = approved_run(world)
    assert failed.status == "failed" and len(world.model.requests) == asked + 2
    assert f"The directory {directory.url} was not read" in failed.error and "HTTP 404" in failed.error
