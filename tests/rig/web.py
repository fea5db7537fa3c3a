"""Asking the dashboard for a page without a browser."""

import csv
import io
import uuid
from urllib.parse import quote

import urllib3


def request(url, method="GET", json=None, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return urllib3.request(method, url, headers=named, json=json, retries=False, timeout=60)


def get(url, **headers):
    answer = request(url, **headers)
    assert answer.status == 200, answer.data.decode()
    return answer.data.decode()


def signed(name):
    return {"Cookie": f"tonewire_name={quote(name)}"}


def write(url, body, name="Mina", **headers):
    """As the pages' buttons do. `body` gets an action of its own, unless it has one."""
    return request(url, "POST", {"action": uuid.uuid4().hex} | body, **signed(name) | headers)


def correct(url, *labels, name="Mina", **body):
    """Each label is a conversation, a turn's id, a field and a value. Returns the action."""
    listed = [dict(zip(("conversation", "turn", "field", "value"), label, strict=True)) for label in labels]
    body = {"action": uuid.uuid4().hex, "labels": listed} | body
    answer = write(f"{url}/correct", body, name)
    assert answer.status == 200, answer.data.decode()
    return body["action"]


def export(url, **headers):
    """The rows of a page's CSV."""
    text = get(f"{url}{'&' if '?' in url else '?'}format=csv", **headers)
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))
