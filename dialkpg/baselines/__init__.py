"""The systems that the MSAM paper compares with."""
