"""The login's password: where it may be typed, and keeping it out of what the model reads."""

import json
import re
from urllib.parse import quote, quote_plus

from playwright.async_api import Locator, Page

from halfpi_core.packkit import Failure

from .domains import Domains

NAME = "BROWSER_PASSWORD"
_MASK = "[password]"
_SHOWN = "fields => fields.map(field => field.value)"


class Password:
    def __init__(self, value: str, domains: Domains) -> None:
        self._value, self._domains = value, domains
        self._spellings: set[str] = set()
        self._remember(value)

    def __bool__(self) -> bool:
        return bool(self._value)

    async def type_into(self, field: Locator) -> None:
        if not self:
            raise Failure("No password is set.", f"Finish, and say to run `halfpi pack secret browser {NAME}`.")
        element = await field.element_handle()  # it cannot come to stand for a field of another document
        frame = await element.owner_frame()
        if frame is None or not self._domains.allow_password(frame.url):
            raise Failure(
                f"The password is typed only on {self._domains}, over HTTPS unless the entry starts with http://.",
                "Go to the login page there, or finish and say so.",
            )
        if (await element.get_attribute("type") or "").lower() != "password":
            raise Failure("That is not a password field.", "Give the ref of one.")
        await element.fill(self._value)
        self._remember(await element.input_value())  # the field may have cut it

    def hidden_in(self, text: str) -> str:
        """The Hand masks it too, but only after a text has been cut into parts, which could cut the password."""
        spellings = sorted(self._spellings, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, spellings)), _MASK, text) if spellings else text

    async def is_visible(self, page: Page) -> bool:
        for frame in (frame for frame in page.frames if self and frame.url):
            texts = await frame.locator("input:not([type=password i]):visible, textarea:visible").evaluate_all(_SHOWN)
            texts += await frame.locator("body").all_inner_texts()
            if any(self.hidden_in(str(text)) != str(text) for text in texts):
                return True
        return False

    def _remember(self, value: str) -> None:
        for form in {value, " ".join(value.split())} - {""}:
            escaped = json.dumps(form, ensure_ascii=False)[1:-1]
            in_form = quote_plus(form, safe="*").replace("~", "%7E")
            self._spellings |= {form, escaped, escaped.replace("'", "''"), quote(form, safe=""), in_form}
