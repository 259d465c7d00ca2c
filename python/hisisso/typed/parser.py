"""Reading a typed formula. The text is parsed against an allow-list, and never executed."""

import ast
import math
import re
from collections.abc import Mapping
from itertools import accumulate

from .._labels import from_printable
from ..errors import InputError, suggest
from ..model.exports.text import PLAIN_NAME
from ..model.graph import ARITY, LEAVES, Expr, apply, column, constant, evaluate, power, walk
from ..units import Unit

MAX_LENGTH = 10_000
MAX_OPERATORS = 500
MAX_NESTING = 100

FUNCTIONS = {op: op for op in ARITY if op not in (*LEAVES, "named")} | {"ln": "log"}
PI = constant(math.pi, Unit())

_BINARY = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_WHOLE_POWERS = {2.0: "square", 3.0: "cube", 6.0: "sixth"}
_SPELLINGS = {"^": "**", "−": "-", "×": "*", "·": "*"}
_SIGNS = ("+", "-", "*", "/", "**")
_TOKEN = re.compile(
    r"`(?P<quoted>(?:[^`]|``)*)`"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:\s*\[(?P<unit>[^\[\]]*)\])?"
    rf"|(?P<function>{PLAIN_NAME.pattern})(?=\s*\()"
    rf"|(?P<name>{PLAIN_NAME.pattern})"
    r"|\*\*|\S"
)


def parse(text: str, symbols: Mapping[str, Expr] | None = None) -> Expr:
    """Read a formula such as ``C0 + C1*(n_A*n_B)^C2/a0^3.5``.

    Parameters
    ----------
    text
        Numbers, names, `+ - * /`, `^` or `**`, brackets, and the operators' names (and `ln`) as
        functions. A name that is not one plain word goes in backticks. A number may be followed
        by its unit in square brackets.
    symbols
        What each name stands for; `pi` is the number unless it is among them. Without `symbols`,
        every name is a column of unknown unit.

    Raises InputError for anything else.
    """
    if not isinstance(text, str):
        raise InputError(f"A formula must be text, not {text!r}.")
    try:
        source, leaves = _anonymised(text, symbols)
        return _build(_syntax_tree(source), leaves)
    except InputError as error:
        shown = text if len(text) <= 80 else text[:77] + "..."
        raise InputError(f"Cannot read the formula {shown!r}: {error}") from None


def _anonymised(text: str, symbols: Mapping[str, Expr] | None) -> tuple[str, dict[str, Expr]]:
    """Python source in which a placeholder stands for each name and number, and their meanings.

    Python would refuse a column called `lambda`, and would change the Unicode of others.
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is over the limit of {MAX_LENGTH:,} characters.")
    words: list[str] = []
    leaves: dict[str, Expr] = {}
    for token in _TOKEN.finditer(text):
        is_leaf = token.lastgroup not in (None, "function")
        words.append(f"_{len(words)}" if is_leaf else _syntax(token))
        if is_leaf:
            leaves[words[-1]] = _leaf(token, symbols)
    if sum(word in _SIGNS or word in FUNCTIONS for word in words) > MAX_OPERATORS:
        raise InputError(f"it is over the limit of {MAX_OPERATORS} operators.")
    depths = [0, *accumulate((word == "(") - (word == ")") for word in words)]
    if max(depths) > MAX_NESTING:
        raise InputError(f"its brackets nest deeper than the limit of {MAX_NESTING}.")
    if min(depths) < 0 or depths[-1]:
        raise InputError("its brackets do not match.")
    return " ".join(words), leaves


def _syntax(token: re.Match[str]) -> str:
    word = _SPELLINGS.get(token[0], token[0])
    if word in FUNCTIONS or word in (*_SIGNS, "(", ")", ","):
        return word
    if token["function"]:
        hint = suggest(word, FUNCTIONS) or " Write * for a product, and odd names in backticks."
        raise InputError(f"there is no function {word!r}.{hint}")
    hints = {"=": "Give only the right-hand side.", "`": "Its backtick is never closed."}
    hint = hints.get(word, "A name that is not one plain word goes in backticks.")
    raise InputError(f"{word!r} at character {token.start() + 1} is not allowed. {hint}")


def _leaf(token: re.Match[str], symbols: Mapping[str, Expr] | None) -> Expr:
    if token["number"]:
        if not math.isfinite(float(token["number"])):
            raise InputError(f"the number {token['number']} is too large.")
        return constant(float(token["number"]), Unit.parse(token["unit"] or ""))
    name = token["name"] or from_printable(token["quoted"].replace("``", "`"))
    if symbols is None:
        return column(name)
    if name in symbols:
        return symbols[name]
    if token["name"] == "pi":
        return PI
    raise InputError(f"{name!r} is neither a column nor a constant.{suggest(name, symbols)}")


def _syntax_tree(source: str) -> ast.expr:
    try:
        return ast.parse(source, mode="eval").body
    except SyntaxError:
        raise InputError("an operator or an operand is missing. Write * for a product.") from None
    except (RecursionError, MemoryError):
        raise InputError("it is nested too deeply.") from None


def _build(tree: ast.expr, leaves: Mapping[str, Expr]) -> Expr:
    built: dict[ast.AST, Expr] = {}
    for part in reversed(list(ast.walk(tree))):  # Children come before their parents.
        match part:
            case ast.Name(id=word):
                if word in leaves:
                    built[part] = leaves[word]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _BINARY:
                built[part] = _operation(_BINARY[type(op)], [built[left], built[right]])
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                built[part] = built[operand]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                built[part] = _operation("neg", [built[operand]])
            case ast.Call(func=ast.Name(id=word), args=args, keywords=[]) if word in FUNCTIONS:
                built[part] = _operation(FUNCTIONS[word], [built[arg] for arg in args])
            case ast.expr():
                raise InputError("an operator is missing, or a comma or * is out of place.")
    return built[tree]


def _operation(op: str, args: list[Expr]) -> Expr:
    expr = apply(op, *args)
    if op == "neg" and _is_literal(args[0]) and not args[0].args:
        return constant(-args[0].value, args[0].unit)
    if op == "pow" and _is_literal(args[1]):
        # As one number, an exponent such as (2/3) lets the unit be worked out.
        exponent = float(evaluate([args[1]], {})[0, 0])
        if exponent in _WHOLE_POWERS:
            return apply(_WHOLE_POWERS[exponent], args[0])
        if math.isfinite(exponent):
            return power(args[0], exponent)
    return expr


def _is_literal(expr: Expr) -> bool:
    return not any(part.name or part.op == "column" for part in walk([expr]))
