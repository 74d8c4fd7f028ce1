"""Writing files safely, tables for people, and finding models."""
