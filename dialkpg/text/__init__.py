"""Words, stems, sentences and their overlap."""
