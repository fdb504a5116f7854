"""The words that the model knows, each with a tag and a cluster of like meaning."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

from curate.census.ties.tagged import TAGS, WordTable
from curate.detect.neural.minilm import pretrained_file, pretrained_weights
from curate.text.lexicon.groups import load_lexicon
from curate.text.rewrite.english import FOLDER

CLUSTERS = 160
# A word that the tagger saw in lower case is kept if it is among MiniLM's first pieces, which are the commonest.
COMMON_PIECES = 16_000
FUNCTION_WORDS = {
    "a": "a an another",
    "the": "the this these those",
    "determiner": "all any both each every few many most no several some such other",
    "possessive": "his its my our their your whose",
    "her": "her",
    "subject": "he she they we i you it",
    "object": "him them me us",
    "reflexive": "himself herself themselves itself ourselves myself",
    "s": "s",
    "be": "am is are was were be been being isn aren wasn weren re m ain",
    "become": "became become becomes becoming remain remained remains seem seemed seems feel feels felt "
    "appear appeared appears look looks looked grew grown turned considered called named deemed labeled "
    "labelled branded elected appointed calling calls call",
    "have": "has have had having ve",
    "auxiliary": "can cannot could did didn do does doesn don may might must shall should will would ll d",
    "not": "not never t non",
    "and": "and or nor",
    "but": "but while whereas although though because if when since unless until whether",
    "who": "who",
    "that": "that which whom where what how why",
    "of": "of",
    "as": "as",
    "by": "by",
    "to": "to",
    "for": "for",
    "with": "with",
    "among": "among amongst",
    "in": "in at within",
    "against": "against toward towards anti than versus between",
    "degree": "very too so more less quite overly extremely highly",
    "say": "said says say saying told tells wrote writes argued argues argue noted notes stated states "
    "claimed claims believe believes believed think thinks thought asked added according",
    "relative": "father mother parents parent husband wife son daughter sons daughters brother sister brothers "
    "sisters uncle aunt grandfather grandmother grandson granddaughter nephew niece cousin friend friends "
    "partner boyfriend girlfriend spouse widow dad mom children colleague colleagues",
}
# Attributes that are as often said of things as of people, and nouns for what people do or study.
IMPERSONAL = """aggressive ambitious analytical athletic authentic beautiful bold brilliant brutal brutally calm
charitable competitive creative dangerous decisive delicate democratic dependent dirty dogmatic dominant elegant
emotional exotic fake fashionable fragile friendly graceful healthy heroic inclusive independent innovative
logical loud modern modest passive peaceful powerful pretty primitive productive rational rich rigid rugged
scholarly scientific sectarian secular sensitive smart sophisticated strong stronger successful suburban tough
traditional violent violently weak weaker"""
PURSUITS = """baking childcare chores cleaning cooking crime crimes democracy drugs housekeeping housework jihad
knitting laundry leadership math mathematics maths nursing peace polygamy sewing shopping terror terrorism
violence welfare"""
# Where the tagger, the guess and the endings go wrong.
CORRECTIONS = {
    "person": "boss bomber carpenter executive genius homemaker jihadist librarian mathematician predator",
    "people": "bombers jihadis jihadists surgeons",
    "personal": "fearless frail helpless reckless ruthless selfless subservient theocratic xenophobic",
    "trait": "anger chastity emotions hypocrisy hysteria privilege unemployment",
    "infinitive": "bake knit nurture sew",
    "gerund": "rioting weeping",
}
QUALITY_ENDINGS = (
    "ness",
    "ity",
    "ty",
    "ance",
    "ence",
    "ism",
    "acy",
    "thy",
    "ry",
    "sy",
    "tion",
    "sion",
    "age",
    "th",
)
BY_PENN_TAG = {
    "NN": "noun",
    "NNS": "nouns",
    "JJ": "adjective",
    "JJR": "adjective",
    "JJS": "adjective",
    "VBN": "participle",
    "VBG": "gerund",
    "VBD": "verb",
    "VBZ": "verb",
    "VBP": "verb",
    "VB": "infinitive",
    "RB": "adverb",
    "IN": "preposition",
    "RP": "preposition",
    "CD": "number",
}


def word_table() -> WordTable:
    lexicon, tokenizer = load_lexicon(), Tokenizer.from_file(str(pretrained_file("tokenizer.json")))
    tokenizer.no_padding()
    lines = (FOLDER / "word_tags.tsv").read_text("utf-8").splitlines()[1:]
    tags = {word: BY_PENN_TAG.get(tag, "noun") for word, tag, *_ in map(str.split, lines)}
    functions = {word: tag for tag, words in FUNCTION_WORDS.items() for word in words.split()}
    people = {*lexicon.language.classes["people"], *lexicon.language.classes["person"]}
    listed = {word for attribute in lexicon.attributes for word in attribute.words if word.isalpha()}
    common = {word for word in tags if (tokenizer.token_to_id(word) or COMMON_PIECES) < COMMON_PIECES}
    words = sorted({*common, *functions, *people, *listed})
    vectors = _vectors(words, tokenizer)

    is_noun = np.array([tags.get(word) in ("noun", "nouns") for word in words])
    is_listed = np.array([word in people for word in words])
    known = is_noun | is_listed
    guess = LogisticRegression(C=3, class_weight="balanced").fit(vectors[known], is_listed[known])
    for word, chance in zip(words, guess.predict_proba(vectors)[:, 1], strict=True):
        is_likely = chance > 0.75 and tags.get(word, "noun") in ("noun", "nouns")
        if is_likely or (word in people and tags.get(word) != "adjective"):
            tags[word] = "people" if word.endswith(("s", "men", "people", "children")) else "person"
    for word in listed:
        if tags.get(word, "unknown") in ("noun", "unknown") and word.endswith(QUALITY_ENDINGS):
            tags[word] = "trait"
        elif (
            tags.get(word, "unknown") in ("adjective", "participle", "unknown")
            and not word.endswith(("s", "ly"))
        ) or word.endswith("ous"):
            tags[word] = "personal"
    tags |= {word: "adjective" for word in IMPERSONAL.split() if not word.endswith("ly")}
    tags |= dict.fromkeys(PURSUITS.split(), "pursuit") | functions
    tags |= {word: tag for tag, own in CORRECTIONS.items() for word in own.split() if word in listed}
    clusters = KMeans(CLUSTERS, n_init=1, random_state=0).fit_predict(
        PCA(64, random_state=0).fit_transform(vectors)
    )
    return WordTable(words, np.array([TAGS.index(tags.get(word, "unknown")) for word in words]), clusters)


def _vectors(words: list[str], tokenizer: Tokenizer) -> NDArray[np.float32]:
    pieces = next(table for name, table in pretrained_weights().items() if "word" in name)
    vectors = np.stack(
        [pieces[one.ids].mean(axis=0) for one in tokenizer.encode_batch(words, add_special_tokens=False)]
    )
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
