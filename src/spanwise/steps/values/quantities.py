"""Read a unit of measurement with Pint, and convert between units."""

from collections import Counter
from decimal import Decimal
from functools import cache
from typing import Any

import pint
import regex

_DEFINITIONS = (
    "international_unit = [activity_of_a_drug] = IU",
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
    **dict.fromkeys(["iu", "U", "unit", "units"], "IU"),
    "meq": "mEq",
    "mm Hg": "mmHg",
    **dict.fromkeys(["C", "° C", "ºC", "℃", "degrees Celsius"], "°C"),
    **dict.fromkeys(["F", "° F", "ºF", "℉", "degrees Fahrenheit"], "°F"),
    "per cent": "%",
    "fl oz": "fluid_ounce",
}
_USUAL = regex.compile(
    r"(?:femto|pico|nano|micro|milli|centi|deci|hecto|kilo|mega|giga|tera)?"
    r"(?:gram|meter|liter|second|mole|molar|equivalent|international_unit|dalton|gray|sievert"
    r"|becquerel|curie|pascal|bar|meter_Hg|hertz|joule|calorie|watt|watt_hour|electron_volt|volt"
    r"|ampere|ohm|newton|tesla|byte|bit|kelvin)"
    r"|minute|hour|day|week|month|year|decade|degree_Celsius|degree_Fahrenheit|percent|ppm"
    r"|cubic_centimeter|micron|angstrom|inch|foot|yard|mile|acre|hectare|ounce|pound|metric_ton"
    r"|fluid_ounce|teaspoon|tablespoon|gallon|mile_per_hour|standard_atmosphere|torr"
)
"""Pint reads almost any short word as some unit, such as "at" or "pH". A mention may use these."""
_DOUBTFUL = {"Mg", "ML", "Ml", "a", "t", "pm", "fm"}
"""People mean other things by these too: "ML" is seldom a megalitre."""

_RAISED = str.maketrans("²³⁻¹−", "23-1-")
_SEPARATOR = regex.compile(r" ?(/|[·⋅*]) ?| (per) (?!cent)| (?=\p{L}+[-−⁻][123¹²³])")
_FACTOR = regex.compile(r"(?<name>[\p{L}°%℃℉][\p{L}_ ]*)(?:\^?(?<power>[-−⁻]?[123¹²³]))?")

Unit = tuple[tuple[str, int], ...]
"""A unit lists Pint's name of each factor, with its power."""


@cache
def _registry() -> "pint.UnitRegistry[Any]":  # It is generic only from Pint 0.25.
    registry: pint.UnitRegistry[Any] = pint.UnitRegistry(non_int_type=Decimal)
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


def read_unit(words: str) -> Unit | None:
    """Read a unit such as "mg/kg per day". Pint itself would read "mg a day" as a product."""
    factors = []
    operator = "*"
    for piece in filter(None, _SEPARATOR.split(words)):
        if piece in ("/", "per", "·", "⋅", "*"):
            operator = piece
            continue
        if not (found := _FACTOR.fullmatch(piece)) or not (name := _read_name(found["name"])):
            return None
        power = int((found["power"] or "1").translate(_RAISED))
        factors.append((name, -power if operator in ("/", "per") else power))
        operator = ""
    return None if operator else tuple(factors)


def _read_name(name: str) -> str | None:
    name = name.lower() if len(name) > 3 and name[1:].islower() else name
    name = _SPELLINGS.get(name, name)
    if " " in name or name in _DOUBTFUL:
        return None
    readings = sorted(_registry().parse_unit_name(name))  # One without a prefix comes first.
    return "".join(readings[0]) if readings else None


def is_usual(unit: Unit, wanted: Unit) -> bool:
    """Tell whether each factor is in everyday use, or else is one of the `wanted` unit's."""
    return all(_USUAL.fullmatch(name) or name in dict(wanted) for name, _ in unit)


def convert(number: Decimal, unit: Unit, target: Unit) -> Decimal | None:
    """Return the number in the target unit, or None if the units measure different things."""
    ours, theirs = _to_pint(unit), _to_pint(target)
    if theirs.dimensionless and _kinds(unit) != _kinds(target):
        return None  # To Pint, mg/kg and mL/L are both plain numbers.
    try:
        return Decimal(_registry().Quantity(number, ours).to(theirs).magnitude)
    except (pint.PintError, ArithmeticError):
        return None


def spell_unit(unit: Unit) -> str:
    """Return a unit's symbol. Pint's for a year is "a", which few would recognise."""
    return regex.sub(r"\ba\b", "yr", f"{_to_pint(unit):~P}")


def _kinds(unit: Unit) -> Counter[object]:
    return Counter((_registry().get_dimensionality(name), power) for name, power in unit)


def _to_pint(unit: Unit) -> pint.Unit:
    return _registry().parse_units(" * ".join(f"{name} ** {power}" for name, power in unit))
