"""Read a unit of measurement with Pint, and convert between units."""

from decimal import Decimal
from functools import cache
from typing import Any

import pint
import regex

_DEFINITIONS = (
    "international_unit = [activity_of_a_drug] = IU",
    "dose_unit = international_unit = unit",
    "equivalent = [charge_of_an_electrolyte] = Eq",
    "@alias week = wk",
    "@alias month = mo",
    "@alias year = y",
)
_SPELLINGS = {
    "MG": "mg",
    "MCG": "µg",
    "KG": "kg",
    "Kg": "kg",
    "gm": "g",
    "iu": "IU",
    "meq": "mEq",
    "mm Hg": "mmHg",
    "° C": "°C",
    "° F": "°F",
    "℃": "°C",
    "℉": "°F",
    "degrees Celsius": "°C",
    "degrees Fahrenheit": "°F",
    "per cent": "%",
    "fl oz": "fluid_ounce",
}
_DOUBTFUL = {"Mg", "ML", "Ml", "gr", "a", "ton", "tons"}
"""Pint knows these, but people mean other things by them too: "ML" is seldom a megalitre."""
_RAISED = str.maketrans("²³⁻¹−", "23-1-")
_SEPARATOR = regex.compile(r" ?(/|[·⋅*]) ?| (per) (?!cent)")
_FACTOR = regex.compile(r"(?<name>[\p{L}°%‰℃℉][\p{L}_ ]*)(?:\^?(?<power>[-−⁻]?[123¹²³]))?")


@cache
def _registry() -> pint.UnitRegistry[Any]:
    registry: pint.UnitRegistry[Any] = pint.UnitRegistry(non_int_type=Decimal)
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


def read_unit(words: str) -> pint.Unit | None:
    """Read a unit such as "mg/kg per day". Pint itself would read "mg a day" as a product."""
    unit: Any = None
    operator = "*"
    for piece in filter(None, _SEPARATOR.split(words)):
        if piece in ("/", "per", "·", "⋅", "*"):
            operator = piece
            continue
        if not (found := _FACTOR.fullmatch(piece)) or not (factor := _read_name(found["name"])):
            return None
        power = int((found["power"] or "1").translate(_RAISED))
        power = -power if operator in ("/", "per") else power
        raised = factor if power == 1 else factor**power
        unit, operator = raised if unit is None else unit * raised, ""
    return None if operator else unit


def _read_name(name: str) -> pint.Unit | None:
    name = _SPELLINGS.get(name, name.lower() if len(name) > 3 and name[1:].islower() else name)
    if " " in name or name in _DOUBTFUL:
        return None
    try:
        return _registry().parse_units(name)
    except (pint.PintError, ValueError, TypeError):
        return None


def convert(number: Decimal, unit: pint.Unit, target: pint.Unit) -> Decimal | None:
    """Return the number in the target unit, or None if the units measure different things."""
    try:
        return Decimal(_registry().Quantity(number, unit).to(target).magnitude)
    except (pint.PintError, ArithmeticError):
        return None


def spell_unit(unit: pint.Unit) -> str:
    """Return a unit's symbol. Pint's for a year is "a", which few would recognise."""
    return regex.sub(r"\ba\b", "yr", f"{unit:~P}")
