"""Two ways to write a formula down: plain text and LaTeX."""

import re
from collections.abc import Iterable, Sequence

GREEK = """alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi
chi psi omega Gamma Delta Theta Lambda Sigma Phi Psi Omega""".split()  # noqa: SIM905


class Text:
    times, dots = " * ", "..."
    stacks_fractions = False

    def name(self, name: str) -> str:
        return "".join(c if c.isprintable() else " " for c in name)

    def word(self, word: str) -> str:
        return self.name(word)

    def number(self, value: float) -> str:
        return f"{value:.6g}"

    def symbol(self, symbol: str) -> str:
        return symbol

    def bracket(self, text: str) -> str:
        return f"({text})"

    def fraction(self, top: str, bottom: str) -> str:
        return f"{top} / {bottom}"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{exponent}"

    def transpose(self, matrix: str) -> str:
        return f"{matrix}'"

    def matrix_product(self, left: str, right: str) -> str:
        return left + ("" if left.endswith("'") else " @ ") + right

    def call(self, function: str, arguments: Sequence[str]) -> str:
        return f"{function}({', '.join(arguments)})"

    def prose(self, words: str) -> str:
        return words

    def listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.name, names))

    def given_rest(self, text: str) -> str:
        return f"{text} {self.symbol('|')} {self.word('rest')}"


class Latex(Text):
    times, dots = r"\,", r"\ldots"
    stacks_fractions = True

    def name(self, name: str) -> str:
        if re.fullmatch(r"[a-z]_?bar", name):
            return rf"{{\bar{{{name[0]}}}}}"
        parts = re.fullmatch(r"([A-Za-z]+)_?([0-9]*)", name)
        if not parts or not (parts[1] in GREEK or len(parts[1]) == 1):
            return self.word(name)
        letter = rf"\{parts[1]}" if parts[1] in GREEK else parts[1]
        return f"{{{letter}_{{{parts[2]}}}}}" if parts[2] else f"{{{letter}}}"

    def word(self, word: str) -> str:
        escaped = re.sub(r"[^\w.,:+*=()|-]", r"\\ ", word).replace("_", r"\_")
        escaped = escaped.replace("|", r"\mid ")
        return rf"\mathrm{{{escaped}}}"

    def number(self, value: float) -> str:
        text = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", super().number(value))
        return text.replace("inf", r"\infty")

    def symbol(self, symbol: str) -> str:
        words = {"<": r"\lt", ">": r"\gt", "<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne"}
        words |= {"|": r"\mid", "~": r"\sim"}
        return words.get(symbol, rf"\ {self.word(symbol)}\ " if symbol.isalpha() else symbol)

    def bracket(self, text: str) -> str:
        return rf"\left({text}\right)"

    def fraction(self, top: str, bottom: str) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def transpose(self, matrix: str) -> str:
        return self.power(matrix, r"\top")

    def matrix_product(self, left: str, right: str) -> str:
        return rf"{left}\,{right}"

    def call(self, function: str, arguments: Sequence[str]) -> str:
        inside = r",\ ".join(arguments)
        if function == "inverse":
            simple = re.fullmatch(r"{\\?\w+(_{\d+})?}", inside)
            return self.power(inside if simple else self.bracket(inside), "-1")
        if function == "sqrt":
            return rf"\sqrt{{{inside}}}"
        return (r"{\textstyle\sum}" if function == "sum" else self.word(function)) + self.bracket(
            inside
        )

    def prose(self, words: str) -> str:
        return rf"\text{{{words}}}"
