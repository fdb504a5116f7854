"""The words that Wikipedia's inline templates stand for. A dump's articles come without their definitions."""

import calendar
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

Unnamed = Sequence[str]
Named = Mapping[str, str]
Wording = Callable[[Unnamed, Named], str]

_SMALL = "0123456789+-−–"
_RAISED = str.maketrans(_SMALL, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans(_SMALL, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")


def raised(text: str) -> str:
    """10⁶, 2^n or 4th, but never 106."""
    is_suffix = re.fullmatch(r"st|nd|rd|th|\[.*\]|\W", text := text.strip()) and text not in _SMALL
    return text if is_suffix else _script(text, _RAISED, "^")


def lowered(text: str) -> str:
    is_state = re.fullmatch(r"\([a-z]+\)", text := text.strip())  # As in H₂O(l).
    return text if is_state else _script(text, _LOWERED, "_")


def _script(text: str, small: dict[int, int], sign: str) -> str:
    if not text.strip(_SMALL):
        return text.translate(small)
    return f"{sign}{text}" if text.isalpha() else f"{sign}({text})"


def _at(unnamed: Unnamed, index: int) -> str:
    return unnamed[index] if -len(unnamed) <= index < len(unnamed) else ""


def _words(*parts: str) -> str:
    return " ".join(filter(None, parts))


_RANGES = {"-": "–", "–": "–", "x": " × ", "×": " × ", "xx": " × ", "*": " × ", "+/-": " ± ", ",": ", "} | {
    word: f" {word.removesuffix('(-)')} "
    for word in ("to", "and", "or", "by", "&", "+", "±", "to(-)", "and(-)", "to about", ", and", ", or")
}
# Those that a smaller unit can follow, as in 6 ft 4 in.
_COMPOUND_UNITS = frozenset(("mi", "ch", "yd", "ft", "st", "lb", "LT", "hand"))
_UNITS = {"C": "°C", "F": "°F", "C-change": "°C", "F-change": "°F", "oilbbl": "barrels", "cuft": "cu ft"}
_SCALES = {"e3": "thousand", "e6": "million", "e9": "billion", "e12": "trillion"}


def _unit(code: str) -> str:
    scale = next((prefix for prefix in _SCALES if code.startswith(prefix)), "")
    code = re.sub(r"^sq(?=\w)", "sq ", code.removeprefix(scale))
    code = re.sub(r"(?<=m)[23]\b", lambda power: raised(power[0]), code)
    return _words(_SCALES.get(scale, ""), _UNITS.get(code, code))


def _measure(unnamed: Unnamed, named: Named) -> str:
    """The measure as its author gave it, without the conversion."""
    text, at = _at(unnamed, 0), 1
    while _at(unnamed, at + 1):
        if unnamed[at] in _RANGES:
            text += _RANGES[unnamed[at]] + unnamed[at + 1]
        elif (
            unnamed[at] in _COMPOUND_UNITS and unnamed[at + 1][0].isdigit() and _at(unnamed, at + 2).isalpha()
        ):
            text += f" {unnamed[at]} {unnamed[at + 1]}"
        else:
            break
        at += 2
    return _words(re.sub(r"(?<=\d)[+-](?=\d+/)", " ", text), _unit(_at(unnamed, at)))


def _power_of_ten(exponent: str) -> str:
    return f"×10{raised(exponent)}"


def _value(unnamed: Unnamed, named: Named) -> str:
    text, error, lower = (_at(unnamed, index) for index in range(3))
    if lower:
        text += f" +{error.lstrip('+')} −{lower.lstrip('-−')}"
    elif error:
        text += error if error.startswith("(") else f"±{error}"
    if exponent := named.get("e"):
        power = _power_of_ten(exponent)
        text = (f"({text})" if "±" in text or lower else text) + power if text else power[1:]
    unit, per = named.get("u") or named.get("ul", ""), named.get("up") or named.get("upl")
    return _words(named.get("p", "") + text, unit + (f"/{per}" if per else "")) + named.get("s", "")


def _fraction(unnamed: Unnamed, named: Named) -> str:
    parts = [f"({part})" if re.search(r".[ +−/-]", part) else part for part in unnamed if part]
    return _words(*parts[:-2], "/".join(["1", *parts][-2:])) if parts else "/"


def _formula(unnamed: Unnamed, named: Named) -> str:
    """Symbols alternate with counts or charges."""
    return "".join(
        (raised if part.endswith(("+", "-", "−")) else lowered)(part) if index % 2 or part in "+-−" else part
        for index, part in enumerate(unnamed)
    )


def _date(unnamed: Unnamed, named: Named) -> str:
    year, month, day = (_at(unnamed, index) for index in range(3))
    if re.fullmatch(r"0?[1-9]|1[0-2]", month):
        month = calendar.month_name[int(month)]
    if day and (named.get("mf") or named.get("df", "").lower() == "us"):
        return f"{month} {day.lstrip('0')}, {year}"
    return _words(day.lstrip("0"), month, year)


def _as_of(unnamed: Unnamed, named: Named) -> str:
    lead = "" if named.get("bare") else "Since" if named.get("since") else "As of"
    lead = lead.lower() if named.get("lc") else lead
    return named.get("alt") or _words(
        lead, named.get("pre", ""), _date(unnamed, named), named.get("post", "")
    )


def _coordinates(unnamed: Unnamed, named: Named) -> str:
    if named.get("display") in ("title", "t"):
        return ""
    text, signs = "", iter("°′″")
    for part in unnamed:
        if part in ("N", "S", "E", "W"):
            text, signs = f"{text}{part} ", iter("°′″")
        elif re.fullmatch(r"[-−]?[\d.]+", part):
            text += part + (next(signs, "") if {"N", "S"} & set(unnamed) else "° ")
    return text.strip()


def _in_units(unnamed: Unnamed, named: Named) -> str:
    units = ("m", "cm", "ft", "in", "kg", "st", "lb")
    return _words(*(f"{named[unit]} {unit}" for unit in units if named.get(unit)))


def _other_wiki(unnamed: Unnamed, named: Named) -> str:
    """The language's code came first in an older form of this template."""
    return named.get("lt") or _at(unnamed, int(bool(re.fullmatch("[a-z]{2,3}", _at(unnamed, 0)))))


def _japanese(unnamed: Unnamed, named: Named) -> str:
    return _at(unnamed, 0) or _at(unnamed, 2) or _at(unnamed, 1)


def _quotation(unnamed: Unnamed, named: Named) -> str:
    return f"\n{named.get('text') or named.get('quote') or _at(unnamed, 0)}\n"


def _authors(unnamed: Unnamed, named: Named) -> str:
    return f"{' and '.join(unnamed[:-1])} ({_at(unnamed, -1)})"


def _filled(form: str, unnamed: Unnamed, named: Named) -> str:
    return re.sub(r"\{(-?\d)\}", lambda place: _at(unnamed, int(place[1])), form)


# Names, and what they print. {0} is the first unnamed parameter, and {-1} the last.
_FORMS = {
    "nowrap,nobr,nobreak,small,smaller,big,larger,large,smallcaps,small caps,sc,em,strong,abbr,tooltip,sic,"
    "math,mvar,var,code,mono,samp,kbd,noitalic,nobold,vanchor,visible anchor,linktext,nq,not a typo,"
    "formatnum,format price,nts,number table sorting,date,year,ipa,ipalink,ipaslink,ipa link,flag,"
    "flagcountry,flagu,railgauge,rail gauge,track gauge,chem2,keypress,key press,citation needed span,"
    "lc,uc,overline,underline,u,script/arabic,start-date,end-date,birth-date,death-date,birth year,"
    "death year,birth year and age,death year and age": "{0}",
    "lang,rtl-lang,langx,script,color,colour,wikt-lang": "{1}",
    "transl,transliteration,tlit,resize,nowraplinks": "{-1}",
    "angbr,angle bracket,vr": "⟨{0}⟩",
    "ndash,en dash,endash,nsndns,--": "–",
    "mdash,em dash,emdash,mdashb": "—",
    "snd,spnd,snds,sndash,spaced ndash,spaced en dash,dash,spndash": " – ",
    "nbsp,space,spaces,thinsp,hsp,hair space,sp,br,break": " ",
    "nbhyph,hyphen": "-",
    "dot,·,middot,•,bull": " · ",
    "'": "'",
    "'s": "'s",
    "' \"": "'\"",
    "\" '": "\"'",
    '-"': '"',
    "=": "=",
    "!,pipe": "|",
    "minus": "−",
    "times": "×",
    "plusminus,±,pm": "±{0}",
    "pi": "π",
    "%": "%",
    "eqm": "⇌",
    "deg,degree": "°",
    "1/2,half": "1/2",
    "1/4": "1/4",
    "3/4": "3/4",
    "sqrt,radic": "√({0})",
    "co2": "CO₂",
    "h2o": "H₂O",
    "circa,c.,ca,ca.": "c. {0}",
    "floruit,fl.,fl": "fl. {0}",
    "reign,r.": "r. {0}–{1}",
    "bce": "{0} BCE",
    "ce": "{0} CE",
    "oldstyledate": "{0} (O.S. {2}) {1}",
    "bibleref,bibleverse": "{0} {1}",
    "cite quran,qref": "Quran {0}:{1}",
    "us patent": "U.S. patent {0}",
    "isbn": "ISBN {0}",
    "issn": "ISSN {0}",
    "oclc": "OCLC {0}",
    "us$,usd,us dollar": "US${0}",
    "a$,aud,au$": "A${0}",
    "ca$,cad,c$": "CA${0}",
    "nz$,nzd": "NZ${0}",
    "hk$,hkd": "HK${0}",
    "gbp,£": "£{0}",
    "eur,euro,€": "€{0}",
    "jpy,yen,¥": "¥{0}",
    "cny": "CN¥{0}",
    "inr,₹,indian rupee": "₹{0}",
    "currency": "{0} {1}",
} | {ship: ship.upper() + " {0}" for ship in ("hms", "uss", "hmas", "hmcs", "sms", "ss", "rms", "mv")}
_MUSIC = {"flat": "♭", "sharp": "♯", "natural": "♮"}
_WORKED_OUT: dict[str, Wording] = {
    "convert,cvt": _measure,
    "val": _value,
    "e,x10^": lambda unnamed, _: _power_of_ten(_at(unnamed, 0)),
    "10^": lambda unnamed, _: _power_of_ten(_at(unnamed, 0))[1:],
    "scinote": lambda unnamed, _: _at(unnamed, 0) + (_power_of_ten(unnamed[1]) if unnamed[1:] else ""),
    "frac,sfrac,fraction": _fraction,
    "percentage,pct": lambda unnamed, _: f"{_at(unnamed, 0)}/{_at(unnamed, 1) or 100}",
    "sup": lambda unnamed, _: raised(_at(unnamed, 0)),
    "sub": lambda unnamed, _: lowered(_at(unnamed, 0)),
    "su": lambda _, named: lowered(named.get("b", "")) + raised(named.get("p", "")),
    "gaps": lambda unnamed, named: _value(["".join(unnamed)], named),
    "chem": _formula,
    "height,weight": _in_units,
    "pop density": lambda unnamed, _: f"{_at(unnamed, 0)} per {_at(unnamed, 1)} {_unit(_at(unnamed, 2))}",
    "coord": _coordinates,
    "birth date,birth date and age,bda,dob,death date,death date and age,dda,start date,start date and age,"
    "end date,film date,dts,date table sorting": _date,
    "as of,asof": _as_of,
    "ill,interlanguage link,interlanguage link multi": _other_wiki,
    "nihongo": _japanese,
    "harvtxt": _authors,
    "music": lambda unnamed, _: _MUSIC.get(_at(unnamed, 0), "/".join(filter(str.isdigit, unnamed))),
    "quote,blockquote,cquote,quotation,bquote": _quotation,
}
_WORDINGS: dict[str, Wording] = {
    name: wording
    for names, wording in (
        {names: partial(_filled, form) for names, form in _FORMS.items()} | _WORKED_OUT
    ).items()
    for name in names.split(",")
}
_NOTE = re.compile(
    r"rp?|ref.*|note.*|sfn.*|efn.*|harv.*|cit.*|cn|cref|fn|anchor|page.*|pad|.*icon|toc.*|col.*"
)
_QUANTITY = re.compile(r"[-−]?\d[\d.,]*(?: \w+)?")


def wording_of(name: str) -> Wording | None:
    """None for a template that is not known to stand for words."""
    return _WORDINGS.get("nowrap" if name.startswith("lang-") else name)


def quantity_in(name: str, unnamed: Unnamed) -> str:
    """What an unknown template inside a sentence is taken to show: its only parameter, if that is a number."""
    is_shown = len(unnamed) == 1 and _QUANTITY.fullmatch(unnamed[0]) and not _NOTE.fullmatch(name)
    return unnamed[0] if is_shown else ""
