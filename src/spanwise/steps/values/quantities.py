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
"""The units that a mention may use. To Pint, almost any short word is one, even "at" or "pH"."""
_DOUBTFUL = {"Mg", "ML", "Ml", "a", "t", "pm", "fm"}
"""Symbols by which people often mean something else: "ML" is seldom a megalitre."""

_FROM_SUPERSCRIPT = str.maketrans("²³⁻¹−", "23-1-")
_SEPARATOR = regex.compile(r" ?(/|[·⋅*]) ?| (per) (?!cent)| (?=\p{L}+[-−⁻][123¹²³])")
_FACTOR = regex.compile(r"(?<name>[\p{L}°%℃℉][\p{L}_ ]*)(?:\^?(?<power>[-−⁻]?[123¹²³]))?")

Unit = tuple[tuple[str, int], ...]
"""A unit of measurement: Pint's name of each factor, with its power."""


@cache
def _load_pint_unit_registry() -> "pint.UnitRegistry[Any]":  # It is generic only from Pint 0.25.
    registry: pint.UnitRegistry[Any] = pint.UnitRegistry(non_int_type=Decimal)
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


def parse_measurement_unit(words: str) -> Unit | None:
    """Parse a unit of measurement, such as "mg/kg per day", into its factors and their powers.

    Pint's own parser would read "mg a day" as a product.
    """
    factors = []
    operator = "*"
    for piece in filter(None, _SEPARATOR.split(words)):
        if piece in ("/", "per", "·", "⋅", "*"):
            operator = piece
            continue
        if not (match := _FACTOR.fullmatch(piece)) or not (
            name := _resolve_pint_unit_name(match["name"])
        ):
            return None
        power = int((match["power"] or "1").translate(_FROM_SUPERSCRIPT))
        factors.append((name, -power if operator in ("/", "per") else power))
        operator = ""
    return None if operator else tuple(factors)


def _resolve_pint_unit_name(name: str) -> str | None:
    name = name.lower() if len(name) > 3 and name[1:].islower() else name
    name = _SPELLINGS.get(name, name)
    if " " in name or name in _DOUBTFUL:
        return None
    readings = sorted(
        _load_pint_unit_registry().parse_unit_name(name)
    )  # One without a prefix comes first.
    return "".join(readings[0]) if readings else None


def is_common_measurement_unit(unit: Unit, wanted: Unit) -> bool:
    """Tell whether a unit of measurement is made only of everyday units, or those in `wanted`."""
    return all(_USUAL.fullmatch(name) or name in dict(wanted) for name, _ in unit)


def convert_between_units(number: Decimal, unit: Unit, target: Unit) -> Decimal | None:
    """Convert a number between units of measurement, or return None if they are incompatible."""
    from_unit, to_unit = _to_pint_unit(unit), _to_pint_unit(target)
    if to_unit.dimensionless and _count_unit_dimensions(unit) != _count_unit_dimensions(target):
        return None  # To Pint, mg/kg and mL/L are both plain numbers.
    try:
        return Decimal(_load_pint_unit_registry().Quantity(number, from_unit).to(to_unit).magnitude)
    except (pint.PintError, ArithmeticError):
        return None


def format_unit_symbol(unit: Unit) -> str:
    """Format a unit of measurement as its symbol, with "yr" for a year in place of Pint's "a"."""
    return regex.sub(r"\ba\b", "yr", f"{_to_pint_unit(unit):~P}")


def _count_unit_dimensions(unit: Unit) -> Counter[object]:
    return Counter(
        (_load_pint_unit_registry().get_dimensionality(name), power) for name, power in unit
    )


def _to_pint_unit(unit: Unit) -> pint.Unit:
    return _load_pint_unit_registry().parse_units(
        " * ".join(f"{name} ** {power}" for name, power in unit)
    )
