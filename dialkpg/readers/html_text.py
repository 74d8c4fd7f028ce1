"""HTML message bodies as plain text."""

import html
import re
from collections.abc import Iterator

lazy from selectolax.lexbor import LexborHTMLParser, LexborNode

_PARAGRAPHS = "p|h[1-6]|ul|ol|dl|table|blockquote|pre|hr"
_LINES = "div|li|tr|dt|dd|section|article|header|footer|center|address|figure|figcaption|caption"
_INLINE = "a|b|i|u|s|em|strong|span|font|code|small|big|sub|sup|mark|strike|del|ins|td|th"
_UNSEEN = "head|style|script|title|xml"
_FORMATTING = f"{_PARAGRAPHS}|{_LINES}|{_INLINE}"
_OTHERS = r"html|body|meta|link|br|wbr|img|tbody|thead|tfoot|col|colgroup|label|\w{1,3}:[a-z]+"
_BREAKS = frozendict(dict.fromkeys(_LINES.split("|"), 1) | dict.fromkeys(_PARAGRAPHS.split("|"), 2))
_IS_HTML = re.compile(
    rf"</(?:{_FORMATTING}|html|body)>|(?<! )<br ?/?>|<br ?/?>(?! )|\A\s*<(?:p|div|img)[ >]",
    re.IGNORECASE,
)
# Such as <nora@mail.example> and <your order number>, which a parser would take for tags
_NOT_A_TAG = re.compile(rf"<(?![!?]|/?(?:{_FORMATTING}|{_UNSEEN}|{_OTHERS})[\s/>])", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:[a-zA-Z]+\d*|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
_DEEPEST_QUOTE = 20

type _Piece = tuple[str | int, int]  # text or a number of line breaks, and its depth of quotation


def _link_target(node: LexborNode) -> str:
    """Where a link leads, unless its text shows that."""
    target, label = node.attributes.get("href") or "", node.text().strip()
    is_hidden = label and target.startswith("http") and label.rstrip("/") not in target
    return f" ({target})" if is_hidden else ""


def _pieces(root: LexborNode) -> Iterator[_Piece]:
    stack: list[tuple[LexborNode | str | int, int]] = [(root, 0)]
    while stack:  # not recursion: mail nests a level deeper with every reply
        node, depth = stack.pop()
        if isinstance(node, str | int):
            yield node, depth
        elif node.is_text_node:
            yield re.sub(r"\s+", " ", node.text_content or ""), depth
        elif node.tag == "br":
            yield "\n", depth
        elif node.is_element_node and (tag := node.tag or "") not in _UNSEEN.split("|"):
            edge = _BREAKS.get(tag, " " if tag in ("td", "th") else "")
            inner = min(depth + (tag == "blockquote"), _DEEPEST_QUOTE)
            stack.append((_link_target(node) if tag == "a" else edge, depth))
            stack.extend((child, inner) for child in reversed(list(node.iter(include_text=True))))
            yield edge, depth


def html_text(markup: str) -> str:
    """With the lines and paragraphs that a browser shows, and `>` before quoted lines."""
    body = LexborHTMLParser(_NOT_A_TAG.sub("&lt;", markup)).body
    out: list[str] = []
    breaks = 0  # line breaks that are due before the next word
    for piece, depth in _pieces(body) if body else ():
        if isinstance(piece, int):
            breaks = max(breaks, piece)
        elif piece == "\n":
            breaks += 1
        elif piece.strip() and (breaks or not out):
            out += ["\n" * min(breaks, 2), "> " * depth, piece.lstrip()]
            breaks = 0
        elif out and not breaks:
            out.append(piece)
    return "".join(out).strip()


def plain_text(body: str) -> str:
    """A body that may be HTML. Other text in angle brackets stays."""
    if _IS_HTML.search(body):
        return html_text(body)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), body)
