"""How the lead pack reads addresses, settings and pages. Nothing here is fetched."""

import pytest

from halfpi_core.packkit import Call
from halfpi_mind.packs.bundled.lead.tools import limits
from halfpi_mind.packs.bundled.lead.tools.brief import Criterion, read_criteria, read_exclusions
from halfpi_mind.packs.bundled.lead.tools.companies import Company, Source
from halfpi_mind.packs.bundled.lead.tools.domains import domain_of, is_platform
from halfpi_mind.packs.bundled.lead.tools.facts import facts_of
from halfpi_mind.packs.bundled.lead.tools.markup import Markup
from tests.packs.lead.firms import json_ld, links


def facts(source):
    return facts_of("bean.example", [Markup(source, "https://www.bean.example/")])


@pytest.mark.parametrize(
    ("address", "domain"),
    [
        ("HTTPS://WWW.Bean.co.uk./shop?x=1", "bean.co.uk"),
        ("shop.bean.com:8443", "bean.com"),
        ("bean.github.io", "bean.github.io"),
        ("https://www.bean.weebly.com/about", "bean.weebly.com"),
        ("bean.wordpress.com", "bean.wordpress.com"),
        ("www.wordpress.com", "wordpress.com"),
        ("weißbier.de", "xn--weibier-2va.de"),
        ("http://www.röst.de", "xn--rst-sna.de"),
        ("ann@bean.com", "bean.com"),
        ("http://192.0.2.1:8080/", "192.0.2.1:8080"),
        ("ftp://bean.com", ""),
        ("Bean and Co", ""),
        ("http://[", ""),
    ],
)
def test_a_company_is_known_by_its_registrable_domain(address, domain):
    assert domain_of(address) == domain


def test_platforms_are_no_companies():
    names = ["linkedin.com", "google.co.uk", "yelp.de", "weebly.com", "a.weebly.com", "box.com", "amazon-roasters.com"]
    assert [name for name in names if is_platform(name)] == names[:4]


def test_criteria_are_read_as_people_type_them():
    assert read_criteria("- MUST: in Europe\r\n2) 1,5 : over 20 staff, or so；40％：有机\n\n24/7 support") == [
        Criterion("in Europe", None),
        Criterion("over 20 staff, or so", 1.5),
        Criterion("有机", 40),
        Criterion("24/7 support", 1),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_exclusions_come_from_a_list_and_from_a_customer_export(tmp_path, encoding):
    text = 'Kunden\r\n\r\nName;Web\r\nMüller;https://www.mueller.de/\r\n"Café";ann@shop.cafe.co.uk\r\n'
    (file := tmp_path / "crm.csv").write_text(text, encoding=encoding)
    settings = {"exclude": ["*.a.com; WWW.B.com"], "exclude_file": str(file)}
    call = Call(state=tmp_path, scratch=tmp_path, output=tmp_path, settings=settings)
    assert read_exclusions(call) == {"a.com", "b.com", "mueller.de", "cafe.co.uk"}


def test_facts_are_the_companys_own_and_no_persons():
    company = {
        "@type": ["https://schema.org/LocalBusiness"],
        "name": "Bean &amp; Co",
        "email": "ann@bean.example",
        "founder": {"@type": "Person", "name": "Ann", "telephone": "1"},
        "contactPoint": [
            {"name": "Ann", "telephone": "2"},
            {"telephone": "0113 496", "email": "mailto:Info@bean.example"},
        ],
        "address": {"addressLocality": "Leeds", "addressCountry": {"name": "GB"}},
        "foundingDate": 2011,
        "numberOfEmployees": {"minValue": 10, "maxValue": 20},
        "sameAs": ["https://linkedin.com/in/ann", "https://www.linkedin.com/company/bean/"],
    }
    agency = {"@type": "Organization", "name": "Agency", "url": "https://agency.example"}
    source = json_ld({"@graph": [agency, {"@type": "Person", "name": "Ann"}, company]})
    assert facts(f'{source}<meta name="Description" content="Ask bob@bean.example">') == {
        "name": "Bean & Co",
        "description": "Ask [address left out]",
        "email": "info@bean.example",
        "phone": "0113 496",
        "address": "Leeds, GB",
        "founded": "2011",
        "employees": "10 to 20",
        "profiles": "https://www.linkedin.com/company/bean",
    }


@pytest.mark.parametrize(
    "data", ["{oops", "[" * 5000, "null", '{"@type": [{}], "@graph": 3}', '{"@type": "Store", "name": [[]], "url": 1}']
)
def test_broken_json_ld_leaves_the_rest_of_the_page(data):
    body = '<p><a href="tel:1">Ann</a><a href="http://[">?</a></p><footer><a href="tel:%2B442">Call</a></footer>'
    found = facts(f'<title>Bean</title><script type="application/ld+json">{data}</script>{body}')
    assert (found["name"], found["phone"]) == ("Bean", "+442")


@pytest.mark.parametrize(
    ("source", "fact", "value"),
    [
        ("<span>Mail</span><span>sales@bean.example</span><span>Leeds</span>", "email", "sales@bean.example"),
        ('Site by <a href="mailto:hi@agency.example">A</a><p>info@bean.example', "email", "info@bean.example"),
        ('<a href="MAILTO:Info@beans.example?cc=hi@agency.example">Write</a>', "email", "info@beans.example"),
        ("<body>Menu</body></html><p>info@bean.example", "email", "info@bean.example"),
        ("<div>" * 300 + "info@bean.example", "email", "info@bean.example"),
        ('<footer><a href="Tel:%E2%80%AA+44%20113%E2%80%AC">Call</a></footer>', "phone", "+44 113"),
        ("<title>Kaffee&shy;rösterei</title>", "name", "Kaffeerösterei"),
        ("<body><svg><title>Cart</title></svg>", "name", "bean.example"),
        (
            '<script type="application/ld+json">//<![CDATA[\n{"@type": "Store", "name": "B"}\n//]]></script>',
            "name",
            "B",
        ),
        (json_ld({"@type": "Store", "address": {"streetAddress": ["Unit 2", "Mill"]}}), "address", "Unit 2, Mill"),
    ],
    ids=lambda value: value[:30],
)
def test_facts_are_read_from_markup_as_sites_write_it(source, fact, value):
    assert facts(source)[fact] == value


def test_a_link_from_www_on_leads_to_that_site():
    found = Markup(links("www.bean.example/a", "www.html"), "https://guild.example/").links
    assert [link.url for link in found] == ["https://www.bean.example/a", "https://guild.example/www.html"]


def test_of_a_long_page_the_model_sees_what_bears_on_the_criteria():
    lines = [f"Paragraph {number} is about the weather." for number in range(500)] + ["We also do wholesale."]
    company = Company(domain="b.example", facts={}, pages={"home": Source(url="https://b.example/", lines=lines)})
    shown = "\n".join(company.shown("Sells wholesale"))
    assert shown.endswith("> We also do wholesale.") and len(shown) < 1.2 * limits.SHOWN_CHARS
