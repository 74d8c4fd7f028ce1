"""The recipe of the checker, which judges evidence, duplicates and conflicts."""
