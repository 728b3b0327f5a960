"""From text to a checked board: tables, inference and assembly."""
