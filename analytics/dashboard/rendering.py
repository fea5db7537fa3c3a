"""Filling in the templates."""

from pathlib import Path

import jinja2

from tonewire.analytics.dashboard.formats import FORMATS
from tonewire.analytics.dashboard.pages import LIVE_MINUTES, RANKED_FROM
from tonewire.analytics.dashboard.review import REVIEW_PAGES
from tonewire.analytics.dashboard.unanswered import DRAFT_KINDS, SAMPLED_TURNS
from tonewire.analytics.dashboard.visit import RANGES
from tonewire.models.label import SENTIMENTS

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
_templates.filters |= FORMATS
_templates.globals |= {
    "RANGES": RANGES,
    "LIVE_MINUTES": LIVE_MINUTES,
    "RANKED_FROM": RANKED_FROM,
    "REVIEW_PAGES": REVIEW_PAGES,
    "DRAFT_KINDS": DRAFT_KINDS,
    "SAMPLED_TURNS": SAMPLED_TURNS,
    "SENTIMENTS": SENTIMENTS,
}


def render(template: str, /, **page: object) -> str:
    return _templates.get_template(f"{template}.html").render(page)
