"""Companies' sites and a directory of them. Each has a port of its own, and so counts as a domain."""

import csv
import json
from contextlib import ExitStack

from tests.support.site import Site, page, redirect

CRITERIA = "must: Roasts its own coffee; 3: Sells to cafés, shops or offices; 1: Is hiring"
ROASTS = "1 | yes | It has a roastery. | home | We roast our own coffee"
WHOLESALE = "2 | yes | It supplies cafés. | about | We supply 250 cafés"
FITS = [ROASTS, WHOLESALE, "3 | unknown | No vacancy is named."]
MISSES = [ROASTS, "2 | unknown | Not said.", "3 | unknown | Not said."]


def html(body, head=""):
    return page(f"<!doctype html><html><head>{head}</head><body>{body}</body></html>", "text/html; charset=utf-8")


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def links(*urls):
    return "".join(f'<li><a href="{url}">Member</a></li>' for url in urls)


def domain(site):
    return site.url.removeprefix("http://")


def paths(site):
    return [visit.target for visit in site.visits]


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


class Firms(ExitStack):
    def site(self, pages):
        site = self.enter_context(Site())
        site.pages = dict(pages)
        return site

    def roastery(self, name="Bean & Co", **stated):
        menu = '<nav><a href="/about">About us</a> <a href="/p/7">Contact</a> <a href="/jobs/">Work</a>'
        menu += ' <a href="/team">Team</a></nav>'
        return self.site(
            {
                "/": html(
                    f"{menu}<p>We roast our own coffee.</p>", json_ld({"@type": "Organization", "name": name, **stated})
                ),
                "/about": html(f"{menu}<p>We supply 250 cafés across the north.</p>"),
                "/p/7": html(f"{menu}<p>Write to sales@bean.example or jane.doe@bean.example.</p>"),
                "/jobs/": html(f"{menu}<p>We are looking for a head roaster.</p>"),
                "/team": html("Jane Doe"),
            }
        )

    def alias(self, goal):
        return self.site({"/": redirect(goal.url)})

    def broken(self):
        return self.site({"/": page("down", status=503)})

    def directory(self, *sites):
        return self.site({"/": html(links(*(site.url for site in sites)))})
