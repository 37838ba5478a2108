"""What the source of tests/programs/split.c says of a profile of it."""

from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "programs/split.c"


def source_line(function: str) -> str:
    """The FILE:LINE that all of the function's code has."""
    number = SOURCE.read_text().splitlines().index(f"BURNER({function})") + 1
    return f"{SOURCE.name}:{number}"
