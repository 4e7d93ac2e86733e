"""Keep text as text in Markdown, in LaTeX and in a spreadsheet."""

import re

# A bracket is harmless unless a link follows it, and so are < and > beside a space.
MARKUP = re.compile(r"[\\`*_|#~$&]|<(?! )|(?<! )>|\](?=[(\[:])")
FORMULA_OR_VALUE = re.compile(r"[=+\-@].*|[\d.][\d\s.,:/%e+-]*|true|false", re.IGNORECASE)
"""What a spreadsheet would run, or turn into a number, a date or a truth value."""
MATHS = {
    **{"Δ": r"\Delta", "α": r"\alpha", "ρ": r"\rho", "σ": r"\sigma", "²": "{}^2", "½": r"\frac12"},
    **{"−": "-", "±": r"\pm", "×": r"\times", "≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "‖": r"\|", "𝔥": "h"},
    **{"<": "<", ">": ">", "|": "|"},
    **{chr(ord("₀") + digit): f"{{}}_{digit}" for digit in range(10)},
}
LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After the end of a row, LaTeX would take these for an option.
    | {character: "{" + character + "}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {character: f"${symbol}$" for character, symbol in MATHS.items()}
)


def _one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def for_markdown(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", _one_line(text))


def for_latex(text: str) -> str:
    return _one_line(text).translate(LATEX).replace("R̂", r"$\hat R$")


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe is the spreadsheets' own mark for text."""
    line = _one_line(text)
    return f"'{line}" if FORMULA_OR_VALUE.fullmatch(line) else line
