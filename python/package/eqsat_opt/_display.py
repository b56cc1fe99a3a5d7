"""What a notebook shows. Names and comments from the input stay text."""

import html

# A notebook keeps all that it has shown.
_MAX_LINES = 2000

# These are translucent, so that they suit a light and a dark page.
_BACKGROUNDS = {"-": "rgba(248, 81, 73, 0.22)", "+": "rgba(46, 160, 67, 0.22)", "@": "rgba(128, 128, 128, 0.18)"}


def diff_as_html(diff: str) -> str:
    lines = diff.split("\n")[:-1] or ["nothing changed"]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES:] = [f"@@ and {len(lines) - _MAX_LINES} more lines, which `diff` has @@"]
    rows = (
        f'<span style="display: block; background: {_BACKGROUNDS.get(line[:1], "none")}">{html.escape(line)}</span>'
        for line in lines
    )
    return f'<pre style="text-align: left">{"".join(rows)}</pre>'


def page_as_html(page: str) -> str:
    """A frame keeps the page's style and script apart from the notebook's."""
    style = "width: 100%; height: 40em; border: 0"
    return f'<iframe title="Comparison" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
