"""Asking the dashboard for a page without a browser."""

import csv
import io

import urllib3


def request(url, method="GET", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return urllib3.request(method, url, headers=named, retries=False, timeout=60)


def get(url, **headers):
    answer = request(url, **headers)
    assert answer.status == 200, answer.data.decode()
    return answer.data.decode()


def export(url, **headers):
    """The rows of a page's CSV."""
    text = get(f"{url}{'&' if '?' in url else '?'}format=csv", **headers)
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))
