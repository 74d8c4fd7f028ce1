"""The one way from files to records: bytes to rows (`rows`), rows to records (`conversations`)."""

from dialkpg.readers.conversations import check_responders, parse_sessions, parse_topics
from dialkpg.readers.rows import Row, read_rows

__all__ = ["Row", "check_responders", "parse_sessions", "parse_topics", "read_rows"]
