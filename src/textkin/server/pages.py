"""Builds a page that holds its own style and script."""

import base64
import hashlib
from importlib.resources import files
from importlib.resources.abc import Traversable

from starlette.responses import HTMLResponse


def page_response(folder: Traversable) -> HTMLResponse:
    """`page.html` of the folder, with its empty `<style>` and `<script>` filled in.

    They get what all pages share, and then the folder's `page.css` and `page.js`. The security
    policy lets nothing else run or load.
    """
    shared = files("textkin.server") / "shared"
    base_style = files("textkin") / "study" / "templates" / "base.css"
    parts = {
        "style": (base_style, shared / "shared.css", folder / "page.css"),
        "script": (shared / "shared.js", folder / "page.js"),
    }
    page = (folder / "page.html").read_text("utf-8")
    policy = "default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; "
    policy += "form-action 'none'; frame-ancestors 'none'"
    for tag, paths in parts.items():
        source = "".join(path.read_text("utf-8") for path in paths)
        page = page.replace(f"<{tag}></{tag}>", f"<{tag}>{source}</{tag}>")
        digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        policy += f"; {tag}-src 'sha256-{digest}'"
    return HTMLResponse(page, headers={"content-security-policy": policy})
