"""The codes for "no value" that a file's title or comments declare."""

import re
from collections.abc import Iterable

_LONGEST_LINE = 500
# Only a number that could hardly be a count of missing things: well below zero, or all nines.
_CODE = r"""["']?(?<![\w.-])(?:-(?:9|[1-9]\d+)|99+)(?:[.,]\d+)?(?:e[+-]?\d+)?(?![\w%-])["']?"""
_CODES = rf"({_CODE}(?:(?:,? or |,? and |, | ?/ ?){_CODE})*)"
_ABSENT = r"(?:missing|no[ _-]?data|not available|fill[ _]?value)"
_LINK = r"(?:\b(?:by|as|with|to|is|are)\b(?: (?:a|the) value(?: of)?)?|values?|codes?|flag|[=:])"
_MEANS = r"(?:[=:]|values? |(?:means?|indicates?|denotes?|marks?|represents?|is|are|for) )"
_DECLARATIONS = (
    rf"{_ABSENT}[^.;\d]{{0,60}}?{_LINK}[ ,\t]*{_CODES}(?! ?(?:of|out|rows|cases|records)\b)",
    rf"{_CODES} ?{_MEANS}[a-z ]{{0,24}}{_ABSENT}",
)


def declared_codes(preamble: Iterable[str]) -> list[str]:
    """ "Missing data are indicated by -99.99 or -999." gives both."""
    lines = (" ".join(line[:_LONGEST_LINE].lower().replace("−", "-").split()) for line in preamble)
    lists = (
        found
        for line in lines
        if re.search(_ABSENT, line)
        for pattern in _DECLARATIONS
        for found in re.findall(pattern, line)
    )
    return list(dict.fromkeys(c.strip("\"'") for text in lists for c in re.findall(_CODE, text)))
