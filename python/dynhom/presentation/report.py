"""One page that needs no network: the verdict, then plots, the table and the conventions."""

import base64
import html
import io
from collections.abc import Sequence

from dynhom.presentation.cells import printable
from dynhom.presentation.markup import element, html_list, html_paragraphs, html_table
from dynhom.presentation.result import Result, import_extra

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
header { border-left: 6px solid #0072B2; background: #f3f7fa; padding: .5rem 1.25rem; }
h1 { font-size: 1.6rem; line-height: 1.25; margin: .5rem 0; }
h2 { font-size: 1.2rem; margin-top: 2rem; }
p { margin: .4rem 0; }
.plots { display: grid; gap: 1.5rem; align-items: start;
         grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr)); }
img { width: 100%; }
.table { max-height: 36rem; overflow: auto; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem .7rem; text-align: right; overflow-wrap: normal; }
td { white-space: nowrap; }
th { vertical-align: bottom; position: sticky; top: 0;
     background: #fff; box-shadow: 0 1px #1b1b1b; }
tbody tr:nth-child(even) { background: #f5f5f5; }
@media print { .table { max-height: none; } }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def render_page(result: Result, plots: Sequence[tuple[Result, str]]) -> str:
    """The page for `result`, with one picture for each (result, kind) in `plots`."""
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>dynhom: {html.escape(printable(result.title))}</title>
<style>{STYLE}</style>
</head>
<body>
<header>{element("h1", result.title)}{html_paragraphs(result.findings())}</header>
<h2>Plots</h2>
<div class="plots">{"".join(_picture(*plot) for plot in plots)}</div>
<h2>Each step</h2>
<div class="table">{html_table(result.columns())}</div>
<h2>Conventions and rows dropped</h2>
{html_list(result.notes())}
</body>
</html>
"""


def _picture(result: Result, kind: str) -> str:
    import_extra("matplotlib", extra="plot")
    from matplotlib.figure import Figure

    from dynhom.presentation.plots.style import FIGURE_SIZE

    # A figure made without pyplot needs no display, and leaves the user's figures alone.
    figure = Figure(figsize=FIGURE_SIZE, layout="constrained")
    ax = result.plot(figure.add_subplot(), kind=kind)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=160, metadata={"Software": None})
    source = base64.b64encode(image.getvalue()).decode()
    description = html.escape(ax.get_title(loc="left"))
    return f'<img alt="{description}" src="data:image/png;base64,{source}">'
