"""Tells a line of code or data from one of prose, where no fence or tag says which it is."""

import re

CODE, RECORD, ROW = "code", "record", "row"

# Only the start of a longer line is read, which keeps the time linear.
_LONGEST = 400
_INDENT = " \t\r\xc2\xef"
_NAME = r"[A-Za-z_$@][\w$]*+(?:(?:\.|->|::|\$)\w++|\[[^\]]*+\]++)*+"
_KEY = r"(?:[-*] )?(?:\*\*)?[A-Za-z][\w.'/()-]*(?: [\w'/()-]+){0,2}(?::\*\*|\*\*:| ?:)[ \t]+"
_COMMANDS = (
    "sudo|git|pip3?|npm|npx|yarn|apt|apt-get|brew|conda|docker|kubectl|curl|wget|ssh|scp|python3?|bash|cd|ls|cp|mv|rm"
    "|mkdir|chmod|chown|grep|awk|sed|echo|useradd"
)


def _any(*patterns: str) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns)


# These hold whatever words the line has.
_SURE_CODE = _any(
    r"""[\[{(, ]*(?:"[^"]*"|'[^']*') ?: ?(?:["'].*["'][\]}, ]*|[\[{].*|.*[,}]|[-\d.]+|true|false|null)$""",
    r"""\[ ?(?:["'{\[].*["'}\]\d] ?\],?|\{)$""",
    r"(?:[\[{]|[\])}]*\}[\])};,]*|[\])]+[;,])$",
    r">>> [a-z_]|#!/|#(?:include ?[<\"]|define [A-Z_]|ifn?def )|\$ [a-z./]|\w+@[\w.-]+:\S*[$#] ",
    r"(?:async )?(?:def|fn|func|function) [\w.]+ ?\(|def \w+$|class \w+(?:(?:\(.*\))?:| < \w+)$",
    r"""(?:puts|print|echo|return|case) f?["'].*["'][;:]?$|(?:std::)?cout <<|\((?:define|defun|defn) """,
    r"(?:for|foreach|while|if|switch) ?\(.*\) ?\{$|for \w+ in \w+: [\w.]+\(|\S+ do \|[\w, ]+\|$|\S+ %>%",
    r"[A-Z]\w*<[\w<>, ?]+> \w+ ?[=;]|\w+(?:Error|Exception): |@(?:param|returns?) |diff --git |@@ -\d",
    r"import [\w.]+(?:(?:, | as )[\w.]+)*;?$|import .* from [\"']",
    r"from [\w.]+ import (?:[*(]|\w+(?:(?:, ?| as )\w+)*,?(?: *#.*)?$)",
    r"for \w+(?:, ?\w+)* in (?:[\w.]+|[\w.]*[(\[].*):$|with \w[\w.]*\(.*:$",
    r"SELECT .*(?:[a-z*].* FROM |FROM [a-z])|SELECT (?:DISTINCT )?[a-z*][\w.()*]*(?:, ?[\w.()*]+)*[,;]?$",
    r"(?:INSERT INTO|DELETE FROM|(?:CREATE|ALTER|DROP) (?:TABLE|VIEW|INDEX)) |UPDATE \S+ SET ",
    r"(?i:select (?:distinct )?[\w.()*]+(?:, ?[\w.()*]+)* from [\w.]+"
    r"(?:;|(?: \w+)? (?:where|join|group|order) .*[=<>;].*))$",
    r"select [\w.()*]+(?:, ?[\w.()*]+)* from [\w.]+$|select \*$|WHERE [\w.]+ ?(?:[=<>]|LIKE |IN \()",
    r"(?i:insert into \S+ ?(?:\(|values)|create table \S+ ?\()",
    r"Traceback \(most|File \"[^\"]*\", line \d",
    r"\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S* \[?(?:INFO|DEBUG|WARN|ERROR)",
)
# These hold unless the line reads as prose.
_LIKELY_CODE = _any(
    rf"(?:[a-z][\w<>\[\]*&]* ){{0,3}}[*&]?{_NAME}(?:, ?{_NAME})*"
    r"(?:: ?[\w\[\], |.]+?)? *(?:[-+*/|&:]?=|<-) *[^= ](?:.*[^.?!]|.*(?:#|//) .*)?$",
    r"(?:const|let|var) [\[{].*=",
    rf"(?:(?:await|return|new|yield|raise|throw) )?\.?{_NAME}\((?:.*[,;{{(]|(?!e?s\)).*\)|)(?: *(?:#|//).*)?$",
    r"[\w .#>:,-]+ \{ ?[\w-]+:.*\}$",
    r".*(?:[\w)>] ?\{|\w\(.*\);|[\]}];|\+\+;)$",
    r"(?:if|elif|while|assert|return|unless) .*(?:[=!<>]=|\w[(\[_]|[a-z]\.[a-z]{2}|None|True|False|null).*[^.?!]$",
    r"(?:if|elif|while)(?: not)? \w+(?: (?:and|or|in|not in|[<>]) \w+)?:$|(?:return|del|assert|print) [\w.]+;?$",
    r"(?:if|elif|while|assert|return) [\w.]+ is (?:not )?(?:None|True|False):?$",
    r"(?:int|float|double|bool|char|void|let|var|const|public|private|static|package|using|use|String) [\w.:<>*, ]+;$",
    rf"(?:{_COMMANDS}) .*[^.?!,]$|(?:cat|touch|head|tail|find|make|node|tar|export|source) .*(?:\w[./=]\w| [|>] )",
    r"[a-z][\w.-]*(?: [\w./-]+){0,3} --?[a-z][\w-]*(?:[ =].*)?$|\./\w",
    r"\\[A-Za-z]+\*?[\[{].*[\]}]$|.* & .*\\\\$|[a-z_][\w-]*:$|\[[a-z_][\w.-]*\]$",
    r"(?:- )?[a-z_][\w.-]*: +(?:[\[{].*[\]}]|\"[^\"]*\"|\S*[^\s.?!]|[A-Z]\w+ [A-Z]\w+)$|[a-z]+_\w+: ",
)
_VALUE = r"(?:\S*[^\s.?!,:;\"]|[A-Z][\w-]* [A-Z][\w-]*|\d[\d.,%]*(?: \w+)?)"
_RECORD = rf"(?:{_KEY}(?>{_VALUE}[,;] ))*{_KEY}(?:{_VALUE}|(?:[\w-]+, ){{1,5}}[\w-]+)$|[a-z_]+:\w+$"
# The head of a CSV file, whose rows may be whole sentences.
_COLUMNS = r"[a-z_]\w*(?:,[a-z_]\w*)+$"
_SURE_ROW = _any(
    r"\|.*\|$|\{\||[|!] ?(?:[\w ]+=|.*(?:\|\||!!))",
    r"(?:[\w.-]+|\"[^\"]*\"),(?:[\w.-]+,)*\"[^\"]*\"(?:,\S.*)?$",
    r"[^\t]+\t+[^\t]+\t+[^\t].*[^.?!\"]$",
)
_LIKELY_ROW = _any(
    r"[^|]+\|[^|]+\|.*[^.?!]$|[\w ]+ \| [\w ]+$",
    r"(?:[^,]*+,(?! |\d{3}\b[^,]|\d{3},\d{3}\b)){2,}+[^,]*$",
    r"[\w.-]+[,;][\w.-]*\w$|[^; ]+(?:;[^; ][^;]*){2,}$",
    r"(?=.*\t).*?[A-Za-z]{2}[^\t]*+\t+.*[^.?!\"]$|\d+\t\w+$",
    r"(?=.*(?:   |\d))\S+(?: \S+)?(?:(?<![.?!]) {2,}\S+(?: \S+)?){2,}$|\S+(?: \S+)? {3,}[\d.,%]+$",
    r"(?:[\w-]+(?: [\w-]+)?, ){2,}\d{1,3}$",
    r"[\w.~:-]*(?:[/\\][\w.~%?=&#+-]*){2,}[^\s.?!]$|\S+@\S+\.\w+$|(?:https?://|www\.)\S+$|\[[^\]]+\]: \S+$",
)
# How each of those lines begins, as a quick first test. RE2 reads it too.
SUSPECT = r"^[ \t\xc2\xef]*(?:{})".format(
    _any(
        r"[a-z#$>\[\]{}')./|!@\\]|~~~|\(['\"]|\"[^\"]*\"(?: ?:|,\S)|\d{4}-\d\d-",
        r"(?:SELECT|INSERT|DELETE|CREATE|ALTER|DROP|UPDATE|Select|Insert|Create|WHERE|Traceback|File|String) ",
        r"\(def|\w+(?:Error|Exception): |[^:,]+: [^:,]+[,;] [^:,]+: |(?:[\w -]+, ){2,}\d{1,3}\s*$",
        r"(?:[^ ]+ +){0,4}[^ ]*(?:[=<{|\\\t@]|\w\(|,[^ \d\"'\xe2]|\w,\"\w|\w;\w+;"
        r"|[^\d ],\d|\d,\d+,|/[^ /]*/| & |  +\S+ ?\S*  |   \d)",
        r"(?:[^ :]+ ){0,3}[^ :]*:\**\s+(?:\S+(?: \S+)?|(?:[\w-]+, )+[\w-]+)\s*$",
    )
)
_SUSPECT = re.compile(SUSPECT, re.ASCII)
_KINDS = [
    (kind, re.compile(pattern), sure)
    for kind, pattern, sure in [
        (CODE, _SURE_CODE, True),
        (ROW, _SURE_ROW, True),
        (CODE, _LIKELY_CODE, False),
        (RECORD, _COLUMNS, True),
        (ROW, _LIKELY_ROW, False),
        (RECORD, _RECORD, False),
    ]
]

_STRINGS_AND_COMMENT = re.compile(r"""(?<=[=(\[{,:+] )(["']).*?\1|(?<=[=(\[{,f])(["']).*?\2|\s(?:#|//) .*""")
_RUN_OF_WORDS = re.compile(r"(?<![^\s\"(])(?:[A-Za-z\x80-\xff'-]++[,.]? ){3,}[A-Za-z']++(?![\w(\[=]|\.\w)")
# Words that prose is full of, and that no programming language keeps for itself.
_LITTLE_WORD = re.compile(
    r"(?i)\b(?:the|an?|of|to|are|was|were|has|have|had|that|who|they|we|you|s?he|his|her|their|it|will|can|should)\b"
)
_VERB = re.compile(r"\w (?:are|was|were) \w")
# An equals sign may stand for "are", as in "Cats = lazy".
_SLOGAN = re.compile(
    r"(?!.*\b(?:new|not|await|yield|lambda|if|or|and)\b)"
    r"(?:[A-Za-z]{3,} = [a-z]+(?: [a-z]+)+|[A-Z][a-z]+(?:s|en) = [a-z]{4,})$"
)
_COMMENT = re.compile(r"""#|//|/?\*|--|%|@\w|\"\"\"|'''""")
_CODE_LIKE = re.compile(r"""[a-z_$.})\]"'{(\[]|[A-Z]{2,}\b|- |---|[-+]\w|\w+[.(_]\w|\d+,""")
_ANY_RECORD = re.compile(rf"{_KEY}\S+(?: \S+){{0,4}}(?<![.?!])$")
_ANY_ROW = re.compile(r"[\w.-]+,[^\s\d]")
_ANY_SETTING = re.compile(r"(?:- )?[a-z_][\w.-]*: ")


def reads_as_prose(line: str) -> bool:
    bare = _STRINGS_AND_COMMENT.sub("", line[:_LONGEST])
    return bool(_VERB.search(bare) or _SLOGAN.match(bare)) or any(
        _LITTLE_WORD.search(run)
        or (run.count(" ") >= 5 and not re.search(r"\b(?:if|for|else|AND|OR)\b", run))
        for run in _RUN_OF_WORDS.findall(bare)
    )


def is_suspect(line: str) -> bool:
    return _SUSPECT.match(line) is not None


def kind_of(line: str) -> str | None:
    """CODE, RECORD for a key and its value, or ROW of a table, if the line alone shows it."""
    if not is_suspect(line):
        return None
    line = line.strip(_INDENT)
    if len(line) > _LONGEST:
        line = line[: _LONGEST - 50] + line[-50:]
    for kind, pattern, sure in _KINDS:
        if pattern.match(line):
            return kind if sure or not reads_as_prose(line) else None
    return None


def is_comment(line: str) -> bool:
    bare = line.lstrip(_INDENT)
    return _COMMENT.match(bare) is not None and not bare.startswith(("* ", "**"))


def continues(line: str, kind: str, after_gap: bool, below: bool) -> bool:
    """Whether a line next to one of that kind, or a blank line away, belongs with it."""
    bare = line.strip(_INDENT)[:_LONGEST]
    if kind == RECORD:
        is_record = _ANY_RECORD.match(bare) and not _LITTLE_WORD.search(bare.replace(" of ", " "))
        return not after_gap and bool(is_record or _ANY_ROW.match(bare))
    indented = line.startswith(("  ", "\t"))
    if is_comment(line):
        return indented or not after_gap
    if not after_gap and ((indented and below) or _ANY_SETTING.match(bare)):
        return True
    unfinished = not bare.endswith((".", "?", "!", '."'))
    return unfinished and (indented or bool(_CODE_LIKE.match(bare))) and not reads_as_prose(line)
