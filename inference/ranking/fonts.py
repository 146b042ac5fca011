"""The fonts for a PDF: DejaVu Sans, which comes with matplotlib, and the machine's own for other scripts."""

from functools import cache
from pathlib import Path

from fontTools.ttLib import TTFont, TTLibError
from matplotlib import font_manager, get_data_path

REGULAR, BOLD = (str(Path(get_data_path(), f"fonts/ttf/DejaVuSans{style}.ttf")) for style in ("", "-Bold"))


@cache
def characters_of(path: str) -> frozenset[str]:
    """Empty for a file that cannot be read, or that holds pictures in place of outlines."""
    try:
        with TTFont(path, fontNumber=0, lazy=True) as font:
            has_outlines = "glyf" in font or "CFF " in font
            return frozenset(map(chr, font.getBestCmap() or ())) if has_outlines else frozenset()
    except (OSError, TTLibError):
        return frozenset()


def font_with(character: str) -> str | None:
    """The path of an installed font that has it. Plain sans-serif fonts come first."""
    return next((path for path in installed_fonts() if character in characters_of(path)), None)


@cache
def installed_fonts() -> list[str]:
    def unlike_dejavu(path: str) -> tuple[bool, bool, str]:
        name = Path(path).stem.lower()
        return any(style in name for style in ("bold", "italic", "oblique", "mono")), "sans" not in name, path

    return sorted(font_manager.findSystemFonts(), key=unlike_dejavu)
