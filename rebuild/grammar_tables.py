"""Rebuild the word tags and the her/his model in lexicons/rewriting/ from the Wikipedia text in CURATE_DATA.

spaCy tags each sentence that holds "her". Pronouns whose spelling shows their role (him and his, them and
their, me and my) add examples whose labels cost nothing. Needs the `train` extra, for scikit-learn.
"""

import argparse
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from curate.base.paths import local_data
from curate.text.rewrite.english import FOLDER
from curate.text.rewrite.forms import WEIGHTS_FILE, features

SOURCES = ("wikipedia/wiki.parquet", "wikipedia/wiki_groups.parquet")
IS_DETERMINER = {"him": False, "his": True, "them": False, "their": True, "me": False, "my": True}
SUBJECT = {"him": "he", "his": "he", "them": "they", "their": "they", "me": "i", "my": "i"}
# One sentence in this many is tagged whatever it holds, so that the word tags go beyond biographies.
OTHER_SENTENCES = 50
TAGGED_WEIGHT = 0.5
MISREAD_BY_SPACY = ("giving_verbs", "naming_verbs", "next then")
_ROUGH_SENTENCE_END = re.compile(r"(?<=[a-z)]{2}[.!?]) +|\n+")
_AMBIGUOUS = re.compile(r"\b[Hh]er\b")
_PLAIN = re.compile(rf"\b(?:{'|'.join(IS_DETERMINER)}|His|Their)\b")
Tagged = tuple[str, list[tuple[int, str, str]]]


def sentences() -> list[str]:
    paths = [local_data(source) or sys.exit(f"CURATE_DATA has no {source}.") for source in SOURCES]
    texts = (text for path in paths for text in pq.read_table(path, columns=["text"])["text"].to_pylist())
    return [line for text in texts for line in _ROUGH_SENTENCE_END.split(text) if 20 < len(line) < 600]


def tag(lines: list[str], model: str | None) -> Iterator[Tagged]:
    import spacy

    nlp = spacy.load(model or "en_core_web_sm", enable=["tok2vec", "tagger"])
    chosen = [line for i, line in enumerate(lines) if i % OTHER_SENTENCES == 0 or _AMBIGUOUS.search(line)]
    for doc in nlp.pipe(chosen, batch_size=64):
        yield doc.text, [(token.idx, token.text, token.tag_) for token in doc]


def write_word_tags(tagged: list[Tagged]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for _, tokens in tagged:
        for _, word, word_tag in tokens:
            if word.isalpha() and word.isascii() and (word.islower() or word == "I"):
                counts[word.lower()][word_tag] += 1
    lines = ["# Words and their usual tags, from spaCy on Wikipedia. Built by rebuild/grammar_tables.py."]
    for word, count in sorted(counts.items()):
        usual = [name for name, n in count.most_common(3) if n >= 0.08 * count.total() and name != "NNP"]
        if usual and count.total() >= 2:
            lines.append("\t".join((word, *usual)))
    (FOLDER / "word_tags.tsv").write_text("\n".join(lines) + "\n")


def examples(lines: list[str], tagged: list[Tagged]) -> Iterator[tuple[list[str], bool, float]]:
    for line, tokens in tagged:
        for start, word, word_tag in tokens:
            context = (
                features(line, start, start + len(word), 0, len(line), "she")
                if word in ("her", "Her")
                else []
            )
            # spaCy misreads "gave her money" and "her then husband" too often to teach them.
            if context and not any(feature.startswith(MISREAD_BY_SPACY) for feature in context):
                yield context, word_tag == "PRP$", TAGGED_WEIGHT
    for line in lines:
        for match in _PLAIN.finditer(line):
            word = match[0].lower()
            yield features(line, *match.span(), 0, len(line), SUBJECT[word]), IS_DETERMINER[word], 1.0


def write_weights(lines: list[str], tagged: list[Tagged]) -> None:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    contexts, labels, weights = zip(*examples(lines, tagged), strict=True)
    vectorizer = CountVectorizer(analyzer=list, min_df=2)
    model = LogisticRegression(C=1, solver="liblinear", fit_intercept=False, random_state=0)
    model.fit(vectorizer.fit_transform(contexts), labels, sample_weight=weights)
    kept = [
        f"{feature}\t{weight:.2f}\n"
        for feature, weight in zip(vectorizer.get_feature_names_out(), model.coef_[0], strict=True)
        if abs(weight) >= 0.1
    ]
    header = "# Log odds of a determiner against an object pronoun. Built by rebuild/grammar_tables.py.\n"
    (FOLDER / WEIGHTS_FILE).write_text(header + "".join(kept), "utf-8")
    print(f"{len(kept)} weights from {len(labels)} examples")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spacy-model", help="an installed spaCy model, or its folder")
    parser.add_argument("--tags", type=Path, help="a file that keeps spaCy's tags between runs")
    options = parser.parse_args()
    lines = sentences()
    if options.tags and options.tags.exists():
        tagged = json.loads(options.tags.read_text())
    else:
        tagged = list(tag(lines, options.spacy_model))
        if options.tags:
            options.tags.write_text(json.dumps(tagged))
    write_word_tags(tagged)
    write_weights(lines, tagged)


if __name__ == "__main__":
    main()
