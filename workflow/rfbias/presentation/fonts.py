"""Fonts that between them have the letters of the users' names."""

from matplotlib.font_manager import findfont, fontManager, get_font

HOUSE_FONT = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """Ours, then any installed ones that fill its gaps. Matplotlib falls back letter by letter."""
    families = [HOUSE_FONT]
    missing = _lacking(
        findfont(HOUSE_FONT), {ord(letter) for letter in text if letter.isprintable()}
    )
    for font in sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.fname)):
        if not missing:
            break
        # The first draws a box for every letter, and the second has only bitmaps.
        if font.name not in families and not any(w in font.name for w in ("Last Resort", "Emoji")):
            left = _lacking(font.fname, missing)
            families, missing = families + [font.name] * (left != missing), left
    return families


def _lacking(file: str, letters: set[int]) -> set[int]:
    font = get_font(file)
    return {letter for letter in letters if not font.get_char_index(letter)}
