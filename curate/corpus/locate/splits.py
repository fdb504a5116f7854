"""The split that a file's path puts it in, by the conventions of `datasets`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from curate.corpus.source import TRAIN

SPLIT_NAME = r"\w+(?:\.\w+)*"

_KEYWORDS = {
    keyword: split
    for split, keywords in {
        TRAIN: "train training",
        "validation": "validation valid dev val",
        "test": "test testing eval evaluation",
    }.items()
    for keyword in keywords.split()
}
_SHARD = re.compile(rf"({SPLIT_NAME})-\d{{5}}-of-\d{{5}}.*\..*")


def splits_by_name(paths: Sequence[str]) -> list[str | None]:
    files = list(map(PurePosixPath, paths))
    by_file = [
        _keyword_in([file.name]) if shard is None else shard
        for file, shard in zip(files, splits_of_shards(paths), strict=True)
    ]
    by_folder = [_keyword_in(name for name in file.parent.parts if "=" not in name) for file in files]
    # Folders come first, unless they tell no files apart, as in eval_set/train.csv and eval_set/test.csv.
    files_first = len(set(by_folder)) == 1 and len(set(by_file) - {None}) > 1
    first, second = (by_file, by_folder) if files_first else (by_folder, by_file)
    return [one or other for one, other in zip(first, second, strict=True)]


def splits_of_shards(paths: Sequence[str]) -> list[str | None]:
    """NAME-00000-of-00001 is of the split NAME in a folder named data, or where some NAME is a usual split's."""
    shards = [_SHARD.fullmatch(PurePosixPath(path).name) for path in paths]
    names = [shard[1] if shard and shard[1] != "all" else None for shard in shards]
    in_data = [path.count("/") == 1 and path.startswith("data/") for path in paths]
    usual = {PurePosixPath(path).parent for path, name in zip(paths, names, strict=True) if name in _KEYWORDS}
    return [
        name
        if is_in_data
        else _KEYWORDS.get(name or "", name)
        if PurePosixPath(path).parent in usual
        else None
        for path, name, is_in_data in zip(paths, names, in_data, strict=True)
    ]


def _keyword_in(names: Iterable[str]) -> str | None:
    """The last one, which is the most specific. Capitals count only in a name such as Test.csv."""
    found = None
    for name in names:
        for word in (name.partition(".")[0].lower(), *re.split(r"[-._ 0-9]", name)):
            found = _KEYWORDS.get(word, found)
    return found
