"""The largest input that is read. Each limit is far above real use; a day's meeting is a tenth."""

FILE_BYTES = 1_000_000_000
CONVERSATION_CHARACTERS = 5_000_000
CONVERSATION_TURNS = 100_000
