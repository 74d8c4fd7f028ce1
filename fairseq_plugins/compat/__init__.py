"""Everything that patches or works around fairseq. Each module's docstring gives its reason."""
