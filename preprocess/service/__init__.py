"""The model-labelled service corpus. GUIDE.md defines its labels."""
