"""One SVG bar chart: changes a second on the bulk workload."""

from html import escape

from . import readers as r
from .report import Results

WORK = {
    r.RAW: "copies only",
    r.STREAM: "writes JSON",
    r.READ: "writes JSON",
    r.ENVELOPES: "writes JSON",
    r.VERBOSE: "writes text",
    r.DEBEZIUM: "writes JSON",
    **dict.fromkeys(r.LIBRARIES, "decodes only"),
}
WIDTH, LEFT, LONGEST, TOP, STEP = 800, 340, 370, 48, 28


def _bar(place: int, name: str, rate: float, fastest: float) -> str:
    y, length = TOP + place * STEP, LONGEST * rate / fastest
    colour = "#1f6feb" if name.startswith("binlane") else "#9aa4af"
    return (
        f'<text x="{LEFT - 10}" y="{y + 14}" text-anchor="end">{escape(name)}'
        f'<tspan fill="#66707a">, {WORK[name]}</tspan></text>\n'
        f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="19" fill="{colour}"/>\n'
        f'<text x="{LEFT + length + 6:.1f}" y="{y + 14}">{round(rate, -3):,.0f}</text>\n'
    )


def draw(results: Results) -> str:
    changes = results["workloads"]["bulk"]["changes"]
    rates = {name: changes / each["wall"] for name, each in results["bulk"].items() if name in WORK}
    ranked = sorted(rates, key=rates.__getitem__, reverse=True)
    bars = [_bar(place, name, rates[name], rates[ranked[0]]) for place, name in enumerate(ranked)]
    height = TOP + len(bars) * STEP + 8
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328">\n'
        '<rect width="100%" height="100%" fill="white"/>\n'
        '<text x="16" y="26" font-size="15" font-weight="bold">'
        "Changes a second on the bulk workload, as whole processes</text>\n"
        f"{''.join(bars)}</svg>\n"
    )
