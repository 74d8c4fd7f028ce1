"""Links in text, and short stand-ins for them that a network cannot miscopy."""

import re
from collections.abc import Iterable
from itertools import count, product
from string import ascii_lowercase

LINK = re.compile(r"""(?:https?://|\bwww\.)[^\s<>"]*[\w/=#]""", re.IGNORECASE)


class ShortLinks:
    """The links of some texts, as `http://a`, `http://b` and so on in order of appearance."""

    def __init__(self, texts: Iterable[str]) -> None:
        links = dict.fromkeys(link for text in texts for link in LINK.findall(text))
        names = (name for size in count(1) for name in product(ascii_lowercase, repeat=size))
        self._short = {link: "http://" + "".join(next(names)) for link in links}
        self._long = {short: link for link, short in self._short.items()}

    def shortened(self, text: str) -> str:
        return LINK.sub(lambda link: self._short.get(link[0], link[0]), text)

    def restored(self, text: str) -> str:
        return LINK.sub(lambda link: self._long.get(link[0], link[0]), text)
