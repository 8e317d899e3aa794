"""XML that never expands an entity or fetches anything."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from spanwise.core.errors import UsageError


def parse_xml(source: bytes | str, name: object) -> Element:
    try:
        return fromstring(source)
    except (ParseError, LookupError) as error:
        raise UsageError(f"{name}: not valid XML ({error}); check that it is whole") from None
    except DefusedXmlException:
        raise UsageError(f"{name} declares XML entities, which are not read; remove them") from None
