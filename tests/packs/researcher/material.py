"""Pages about a made-up bridge, and a report on them."""

from tests.support.site import page

HISTORY = """<title>Harbour [history]</title><h1>The Aldwick bridge</h1>
<p>The bridge <b>opened to traffic</b> in
   <a href="/year_(1932)">March 1932</a>,<sup>[4]</sup> after eight years&nbsp;of work. It wasn’t cheap.</p>
<p>Engineers said that the old deck is not safe for lorries.</p>"""
FILLER = "".join(f"Entry {number} of the ledger lists rivets, paint and wages. " for number in range(2000))
LEDGER = f"{FILLER}The final cost came to £6.25 million, twice the estimate. {FILLER}"
PAGES = {"/history": page(HISTORY, "text/html"), "/ledger": page(LEDGER)}

WHEN = (
    'The harbour\'s own history says that the bridge "opened to traffic in March 1932" [1]. Building it had taken '
    "eight years, so work must have begun in about 1924. The same page warns that the old deck cannot carry lorries."
)
COST = (
    "The ledger gives the total: “The final cost came to £6.25 million” [2]. That was double what had been planned. "
    "Its entries are for rivets, paint and wages, and it does not say which of those ran over."
)
SUMMARY = "It opened in March 1932 [1] and cost £6.25 million, twice the estimate [2]."
PARTS = ["When did it open?", "What did it cost?"]
