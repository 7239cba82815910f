"""The public interface of the package."""

from .context import Conventions, compute_lunar_festivals, parse_now
from .languages.locales import DEFAULT_LANGUAGES, get_locale_conventions, has_grammar
from .matches import EntityMatch, get_interval_form, resolve_entities, scan_entities
from .slots import are_kinds_compatible, infer_kind, resolve_slot

__all__ = [
    "DEFAULT_LANGUAGES",
    "Conventions",
    "EntityMatch",
    "are_kinds_compatible",
    "compute_lunar_festivals",
    "get_interval_form",
    "get_locale_conventions",
    "has_grammar",
    "infer_kind",
    "parse_now",
    "resolve_entities",
    "resolve_slot",
    "scan_entities",
]
