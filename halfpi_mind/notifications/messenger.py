"""The process that `errands` starts. It reads a URL and a message, and prints the answer."""

import json
import os
import signal
import sys
import threading
import time
from typing import Any

from apprise import NotifyFormat

from halfpi_mind.notifications import fitting, limits, services
from halfpi_mind.notifications.errands import MAY_I, Answer, Message, Part
from halfpi_mind.notifications.reasons import Complaints, without_secrets

_SENDING = {"http.client.send", "smtplib.send", "socket.connect", "socket.sendto", "socket.sendmsg"}
"""Python's audit events. Any other protocol over TCP is checked only as it connects."""


def main() -> None:
    signal.alarm(limits.SEND_S + 5)  # in case Mind is killed meanwhile
    url, message, asks_first = json.loads(sys.stdin.readline())
    if asks_first:
        _ask_before_sending(sys.stdout.fileno())
    answers, sys.stdout = sys.stdout, sys.stderr
    json.dump(_answer(url, message and Message(message[0], [Part(*part) for part in message[1]])), answers)


def _ask_before_sending(to_mind: int) -> None:
    """Mind may have been frozen and replaced since it started this process, which takes a second or so to get here."""
    one_at_a_time = threading.Lock()

    def is_confirmed() -> bool:
        asked_at = time.time()  # unlike the monotonic clock, it counts a sleep
        os.write(to_mind, MAY_I)
        if not sys.stdin.readline():
            os._exit(1)  # Mind is gone, and Apprise would catch an exception
        return time.time() - asked_at < limits.CONFIRMED_S

    def hook(event: str, _: object) -> None:
        if event in _SENDING:
            with one_at_a_time:
                while not is_confirmed():
                    pass

    sys.addaudithook(hook)


def _answer(url: str, message: Message | None) -> Answer:
    complaints = Complaints()
    try:
        service = services.load(url, complaints)
        if message is None or _send(service, message):
            return Answer(scheme=service.schema, service=str(service.service_name))
        reason = complaints.told() or "The service did not take it, and gave no reason."
    except services.Unusable as refusal:
        return Answer(str(refusal))
    except Exception as error:
        reason = complaints.told() or str(error) or type(error).__name__
    return Answer(without_secrets(reason, url))


def _send(service: Any, message: Message) -> bool:
    family, form = services.family(service), NotifyFormat(service.resolve_format(NotifyFormat.TEXT))
    if family == "ntfy" and not service.click:
        service.click = message.parts[0].link
    service.socket_connect_timeout = service.socket_read_timeout = limits.SOCKET_S
    title = f"Half-Pi: {message.title}"
    room = service.body_maxlen - len(title) - limits.TITLE_MARKUP_CHARS
    body = fitting.body(message.parts, family, form.value, room)
    return bool(service.notify(body=body, title=title, body_format=form))


if __name__ == "__main__":
    main()
