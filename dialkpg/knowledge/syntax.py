"""Strings that their form gives away: email addresses, phone and card numbers.

Form says where such a string ends, and not whose it is.
"""

import re
from collections.abc import Iterator

lazy import phonenumbers

EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]+@[\w-]+(?:\.[\w-]+)+")

_HOST = re.compile(r"(?:https?://)?(?:www\.)?([^/?#]*)(.*)", re.IGNORECASE)
_DIGITS = re.compile(r"(?<!\w)\d(?:[ ().-]{0,2}\d){6,}")
_CARD = re.compile(
    r"(?<![\w+])[2-6]\d{3}(?:\d{10,15}|([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?!\w)"
)
_REGIONS = ("US", "GB")  # of numbers without a country code


def host_and_path(link: str) -> tuple[str, str]:
    match = _HOST.match(link)
    assert match  # every part is optional
    return match[1], match[2].strip("/")


def passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdecimal()]
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0


def card_numbers(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _CARD.finditer(text) if passes_luhn(match[0]))


def phone_numbers(text: str) -> set[tuple[int, int]]:
    if not _DIGITS.search(text):
        return set()
    matchers = (phonenumbers.PhoneNumberMatcher(text, region) for region in _REGIONS)
    return {(match.start, match.end) for matcher in matchers for match in matcher}
