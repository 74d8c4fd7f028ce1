"""The one way from files to records: to rows (`formats`), then to records (`conversations`)."""

from dialkpg.readers.conversations import check_responders, parse_sessions, parse_topics
from dialkpg.readers.rows import Row
lazy from dialkpg.readers.formats import read_rows

__all__ = ["Row", "check_responders", "parse_sessions", "parse_topics", "read_rows"]
