"""Tables of figures for a terminal."""

from collections.abc import Iterable
from decimal import Decimal

from rich import box
from rich.table import Column, Table

from tallydesk.cli.terminal import out


def dollars(amount: str | Decimal) -> str:
    """Six places, so that columns line up. The exports have all nine."""
    value = Decimal(amount)
    return f"{'-' if value < 0 else ''}${abs(value):,.6f}"


def table(labels: Iterable[str], figures: Iterable[str], *last: str) -> Table:
    """Text on the left and figures on the right. In a narrow terminal nothing is cut off."""
    return _styled(
        *(Column(name, overflow="fold") for name in labels),
        *(Column(name, justify="right", no_wrap=True) for name in figures),
        *(Column(name, overflow="fold") for name in last),
    )


def narrowed(whole: Table, *spare: str) -> Table:
    """Without the spare columns, if the terminal is too narrow for all of them."""
    if out.measure(whole, options=out.options.update_width(10_000)).maximum <= out.width:
        return whole
    narrow = _styled(*(column for column in whole.columns if column.header not in spare))
    narrow.rows = whole.rows
    return narrow


def _styled(*columns: Column) -> Table:
    return Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
