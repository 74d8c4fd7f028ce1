"""Invented strings: private details of each kind, and public ones that look like them."""

import random
import string
from collections.abc import Callable
from datetime import date

from faker import Faker

_ENGLISH = ("en_US", "en_GB", "en_IE", "en_IN", "en_AU", "en_CA", "en_NZ")
_OTHERS = ("de_DE", "fr_FR", "es_MX", "it_IT", "nl_NL", "pl_PL", "pt_BR", "sv_SE", "tr_TR", "yo_NG")
_DIGITS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_MAILBOXES = "support help info billing sales care returns hello claims bookings".split()  # noqa: SIM905
_DATES = (
    "%d/%m/%Y",
    "%m/%d/%y",
    "%d.%m.%Y",
    "%Y-%m-%d",
    "%d %B %Y",
    "%B %d, %Y",
    "%d %b %y",
    "%dth of %B %Y",
)

# `#` is a digit and `?` a capital letter.
_IDS = (
    *("######", "########", "##########", "#####", "??-#####", "???######", "?#######"),
    *("###-#######-#######", "####-####", "??##???", "??????", "?#??#?", "??#?????#?"),
    *("??????????", "??/######", "1Z###??#########", "??#########??", "#### #### ##", "??##?"),
    *("???-####-??", "###-##-####", "##-#####", "?####", "20##-###", "#######"),
)
_SECRETS = ("####", "######", "####", "### ###", "????-????-????", "?#?#?#??")
_CARDS = ("####", "####", "########", "##-##-## ########", "GB## ???? #### #### #### ##")
_PRODUCTS = ("?-###", "??####", "??-####?", "?##", "???-##", "??###-##", "####?", "???####??")
_ERRORS = ("?##", "###", "0x800#####", "??-#####-#", "?-###", "####", "ERR_###")


class Strings:
    """`strings("id")` draws an id. Each public method is such a kind."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._fakers = {locale: Faker(locale) for locale in (*_ENGLISH, *_OTHERS)}
        for faker in self._fakers.values():
            faker.seed_instance(rng.getrandbits(32))
        self._us = self._fakers["en_US"]

    def __call__(self, kind: str) -> str:
        draw: Callable[[], str] = getattr(self, kind)
        return " ".join(draw().split())

    def _faker(self, foreign: float = 0.4) -> Faker:
        return self._fakers[self._rng.choice(_OTHERS if self._rng.random() < foreign else _ENGLISH)]

    def _pattern(self, patterns: tuple[str, ...]) -> str:
        return self._us.bothify(self._rng.choice(patterns), string.ascii_uppercase)

    def _sometimes_spoken(self, text: str) -> str:
        if self._rng.random() > 0.08:
            return text
        stop = self._rng.choice(("", "."))
        return " ".join(
            _DIGITS[int(c)] if c.isdigit() else c.lower() + stop for c in text if c.isalnum()
        )

    def first(self) -> str:
        name, draw = self._faker().first_name(), self._rng.random()
        if draw < 0.03:
            return f"{name[:3]}-{self.last()[:3].lower()}"
        return self.coined() if draw < 0.1 else name

    def coined(self) -> str:
        """A word that no vocabulary has: only its context can say what it names."""
        one, other = (self._rng.choice((self._us.word(), self._faker().last_name())) for _ in "12")
        word = one[: self._rng.randint(2, 5)] + other[-self._rng.randint(2, 5) :]
        return word.replace(" ", "").capitalize()

    def program(self) -> str:
        return self.coined().lower() + self._rng.choice(("", "", "", "-utils", "2", "-gtk"))

    def celebrity(self) -> str:
        return self.name()

    def amount(self) -> str:
        return str(self._rng.choice((self._rng.randrange(2, 100), 25 * self._rng.randrange(4, 99))))

    def year(self) -> str:
        return str(self._rng.randrange(1940, 2030))

    def user(self) -> str:
        return self._rng.choice((self.first(), self.handle())).lower().replace(" ", "")

    def last(self) -> str:
        return self._faker().last_name() if self._rng.random() < 0.9 else self._us.word().title()

    def name(self) -> str:
        return f"{self.first()} {self.last()}"

    def handle(self) -> str:
        first, last = (part.replace(" ", "") for part in (self.first(), self.last()))
        word, other, number = self._us.word(), self._us.word(), self._rng.randrange(100)
        options = (
            *(self._faker().user_name(), f"{first}_{last}{number}".lower(), f"{first}{last}"),
            *(f"{first}_{last[0]}".lower(), f"{word}{other}{number}", f"{word}_{first}".lower()),
            *(f"{word.title()}{other.title()}", f"{first[0]}{last}".lower()),
        )
        return self._rng.choice(options)

    def mention(self) -> str:
        return f"@{self.handle()}"

    def email(self) -> str:
        host = self._rng.choice((self._faker().free_email_domain(), self._us.domain_name()))
        return f"{self._rng.choice((self.handle(), self.name().replace(' ', '.'))).lower()}@{host}"

    def phone(self) -> str:
        number = self._faker(0.2).phone_number().partition("x")[0]
        return self._sometimes_spoken(
            number if self._rng.random() < 0.9 else self._pattern(("###-####",))
        )

    def street(self) -> str:
        return self._faker(0.15).street_address().replace("\n", ", ")

    def postcode(self) -> str:
        return self._faker(0).postcode()

    def address(self) -> str:
        whole = self._faker(0.1).address().replace("\n", ", ")
        short = (
            f"{self._rng.randrange(1, 200)} {self._us.word().title()} {self._us.street_suffix()}"
        )
        house = f"{self._us.word().title()} {self._rng.choice(('House', 'Cottage', 'Farm'))}"
        named = f"{house}, {self.town()}, {self.postcode()}"
        return self._rng.choice((self.street(), self.street(), short, short, whole, whole, named))

    def id(self) -> str:
        return self._sometimes_spoken(self._pattern(_IDS))

    def pin(self) -> str:
        return self._sometimes_spoken(self._pattern(_SECRETS))

    def password(self) -> str:
        word, other, number = self._us.word(), self._us.word(), self._rng.randrange(2030)
        options = (
            self._us.password(self._rng.randrange(7, 14), special_chars=self._rng.random() < 0.4),
            *(f"{word.title()}{number}!", f"{word}{number % 100}", f"{word}-{other}-{number}"),
            *(f"{word.title()}{other.title()}{number % 100}", f"{word}{other}"),
            f"{word[:2]}_live_{self._us.sha1()[: self._rng.randrange(10, 24)]}",
        )
        return self._rng.choice(options)

    def card(self) -> str:
        number = self._us.credit_card_number()
        groups = self._rng.choice((" ", "-", "")).join(number[i : i + 4] for i in range(0, 16, 4))
        return self._rng.choice((groups.strip("-"), self._pattern(_CARDS)))

    def ending(self) -> str:
        return self._pattern(("####",))

    def expiry(self) -> str:
        return f"{self._rng.randint(1, 12):02}/{self._rng.randint(24, 35)}"

    def cvv(self) -> str:
        return self._pattern(("###",))

    def _date(self, first_year: int, last_year: int) -> str:
        draw = self._rng.randint
        day = date(draw(first_year, last_year), draw(1, 12), draw(1, 28))
        return day.strftime(self._rng.choice(_DATES)).lstrip("0")

    def birth(self) -> str:
        return self._date(1935, 2020)

    def day(self) -> str:
        return self._date(2015, 2030)

    def company(self) -> str:
        stem = self._rng.choice((self._us.word().title(), self._us.last_name()))
        if self._rng.random() < 0.4:
            return self._rng.choice((stem, self.coined()))
        return stem + self._rng.choice(
            ("ly", "ify", " Air", " Bank", "Net", "Go", " Ltd", " Direct")
        )

    def brand(self) -> str:
        """A company's handle."""
        suffix = self._rng.choice(("Help", "Support", "Care", "_UK", "_help", "", "", ""))
        return self.company().replace(" ", "") + suffix

    def tag(self) -> str:
        return f"@{self.brand()}"

    def mailbox(self) -> str:
        return f"{self._rng.choice(_MAILBOXES)}@{self._us.domain_name()}"

    def hotline(self) -> str:
        free = self._pattern(("1-800-###-####", "0800 ### ####", "0345 ### ####", "888-###-####"))
        return self._rng.choice((free, self.phone()))

    def premises(self) -> str:
        box = f"PO Box {self._rng.randrange(10, 99999)}, {self.town()} {self.postcode()}"
        return self.address() if self._rng.random() < 0.8 else box

    def town(self) -> str:
        return self._faker(0.3).city()

    def product(self) -> str:
        return self._pattern(_PRODUCTS)

    def error(self) -> str:
        return self._pattern(_ERRORS)

    def version(self) -> str:
        return self._pattern(("#.#", "#.##.#", "v#.#.#", "1#.0#", "#.#.####"))

    def price(self) -> str:
        return self._pattern(("$##", "£#.##", "###0 dollars", "€##.99", "##.##", "##00"))

    def promotion(self) -> str:
        return f"{self._us.word().upper()}{self._rng.choice((5, 10, 15, 20, 25))}"

    def job(self) -> str:
        return self._us.job().partition(",")[0].split()[-1].strip("()").title()
