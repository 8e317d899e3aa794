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
    "beat = [beat]",
    "breath = [breath]",
    "standard_body_surface = [body_surface] = BSA",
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
    r"|beat|breath|standard_body_surface"
)
"""The units that a mention may use. To Pint, almost any short word is one, even "at" or "pH"."""
_DOUBTFUL = {"Mg", "ML", "Ml", "a", "t", "pm", "fm"}
"""Symbols by which people often mean something else: "ML" is seldom a megalitre."""

_AROUND_UNIT = regex.compile(r"^-|[- ]old$| of age$")
"""The marks and words around the unit in "a 5-mg dose" and "a 45-year-old"."""
_FROM_SUPERSCRIPT = str.maketrans("²³⁻¹−", "23-1-")
_REWORDINGS = {
    r"(?<=k?g) ?(?:of )?\(?(?:body[ -]?(?:weight|wt|mass)|b\.? ?w\b\.?)\)?": "",
    r"1[.,]73 ?m\^?[2²]": "BSA",
    r"(?<=/|per) ?24[ -]?h(?:ours?|rs?)?\b": " day",
    r" (?:a|each|every) (?=day|week|month|year|hour)": "/",
    r" daily$": "/day",
    r" weekly$": "/week",
    r"^bpm$": "beat/min",
    r" (?=[-−⁻][123¹²³])": "",
    r"(?<=(?:/|per) ?(?:kg|m\^?[2²])) ?[·⋅*.] ?(?=(?:d|day|h|min)$)": "/",
}
"""Patterns for the habits of doses and clinical rates, each with its plain form."""
_SEPARATOR = regex.compile(
    r" ?([/()·⋅*×]|(?<=[\p{L}123])\.(?=\p{L})) ?| (per) (?!cent)| (?=\p{L}+[-−⁻][123¹²³])"
)
_FACTOR = regex.compile(
    r" ?(?:(?<count>[1-9]\d*(?:\.\d\d?)?) ?)?"
    r"(?<name>[\p{L}°%℃℉][\p{L}_ ]*)(?:\^?(?<power>[-−⁻]?[123¹²³]))?"
)

Unit = tuple[tuple[str, int], ...]
"""A unit of measurement: Pint's name of each factor, with its power."""


@cache
def _load_pint_unit_registry() -> "pint.UnitRegistry[Any]":  # It is generic only from Pint 0.25.
    registry: pint.UnitRegistry[Any] = pint.UnitRegistry(non_int_type=Decimal)
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


def parse_measurement_unit(words: str) -> Unit | None:
    """Parse a unit of measurement, such as "mg/kg per day", into its factors and their powers."""
    return next((unit for unit, divisor in _list_unit_readings(words) if divisor == 1), None)


def _list_unit_readings(words: str) -> list[tuple[Unit, Decimal]]:
    """Return each unit that some words may mean, with any number that divides it, as in "mg/5 mL".

    "mg/L·h" has two, since the hour may be above the line or below it. Pint's own parser would
    choose one, and would read "mg a day" as a product.
    """
    for pattern, plain in _REWORDINGS.items():
        words = regex.sub(pattern, plain, words)
    loose: list[tuple[str, int]] = []
    tight, divisor = [], Decimal(1)
    operator, is_below, is_grouped = "*", False, False
    for piece in filter(None, _SEPARATOR.split(words)):
        if piece in ("(", ")"):
            if (piece == "(") != bool(operator):
                return []
            is_grouped = piece == "(" and operator in ("/", "per")
        elif piece in ("/", "per", "·", "⋅", "*", "×", "."):
            if operator or (is_grouped and piece in ("/", "per")):
                return []
            operator = piece
        elif (match := _FACTOR.fullmatch(piece)) and (
            name := _resolve_pint_unit_name(match["name"])
        ):
            power = int((match["power"] or "1").translate(_FROM_SUPERSCRIPT))
            is_divided = operator in ("/", "per") or is_grouped
            if match["count"] and not (is_divided and _is_other_dimension(name, loose)):
                return []  # "5 mg/10 mg" is a tablet with two drugs.
            is_below |= is_divided
            divisor *= Decimal(match["count"] or 1)
            loose.append((name, -power if is_divided else power))
            tight.append((name, -abs(power) if is_below else power))
            operator = ""
        else:
            return []
    readings = dict.fromkeys([tuple(loose), tuple(tight)])
    return [] if operator else [(unit, divisor) for unit in readings]


def _is_other_dimension(name: str, factors: list[tuple[str, int]]) -> bool:
    measure = _load_pint_unit_registry().get_dimensionality
    return all(measure(name) != measure(other) for other, _ in factors)


def _resolve_pint_unit_name(name: str) -> str | None:
    name = name.lower() if len(name) > 3 and name[1:].islower() else name
    name = _SPELLINGS.get(name, name)
    if " " in name or name in _DOUBTFUL:
        return None
    readings = sorted(
        _load_pint_unit_registry().parse_unit_name(name)
    )  # One without a prefix comes first.
    return "".join(readings[0]) if readings else None


def measure_quantity(number: Decimal, words: str, wanted: str | None) -> tuple[Decimal, str] | None:
    """Return a quantity in the `wanted` unit, or else in its own, unless its unit is unclear."""
    target = parse_measurement_unit(wanted) if wanted else None
    readings = [
        (number / divisor, unit)
        for unit, divisor in _list_unit_readings(_AROUND_UNIT.sub("", words))
        if _is_common_unit(unit, target or ())
    ]
    if not (wanted and target):
        return (readings[0][0], format_unit_symbol(readings[0][1])) if len(readings) == 1 else None
    converted = (convert_between_units(*reading, target) for reading in readings)
    return next(((each, wanted) for each in converted if each is not None), None)


def _is_common_unit(unit: Unit, wanted: Unit) -> bool:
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
    """Format a unit as its symbol, with any time last, as in "mg/kg/d"."""
    registry = _load_pint_unit_registry()

    def format_factor(name: str, power: int) -> str:
        symbol = f"{_to_pint_unit(((name, abs(power)),)):~P}"
        return regex.sub(r"^a\b", "yr", symbol).replace("BSA", "1.73 m²")

    def rank(factor: tuple[str, int]) -> tuple[bool, bool, str]:
        is_time = registry.get_dimensionality(factor[0]) == {"[time]": 1}
        return factor[0] == "standard_body_surface", is_time, factor[0]

    factors = sorted(unit, key=rank)
    above = "·".join(format_factor(*factor) for factor in factors if factor[1] > 0)
    return "/".join([above or "1", *(format_factor(*each) for each in factors if each[1] < 0)])


def _count_unit_dimensions(unit: Unit) -> Counter[object]:
    return Counter(
        (_load_pint_unit_registry().get_dimensionality(name), power) for name, power in unit
    )


def _to_pint_unit(unit: Unit) -> pint.Unit:
    return _load_pint_unit_registry().parse_units(
        " * ".join(f"{name} ** {power}" for name, power in unit)
    )
