"""Fill a template. Every value is escaped, so a name can never become markup."""

import base64
from pathlib import Path

import jinja2

from teasort.files import replacing

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("teasort_trainer.reports", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters["percent"] = lambda share: f"{share:.1%}"
_TEMPLATES.filters["base64"] = lambda content: base64.b64encode(content).decode()


def write_page(path: Path, template: str, **values: object) -> None:
    with replacing(path) as scratch:
        scratch.write_text(
            _TEMPLATES.get_template(template).render(values), encoding="utf-8", errors="replace"
        )
