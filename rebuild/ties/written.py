"""Short, plain sentences made from frames. The labelled text has few, and they must not go wrong."""

import random
import re
from collections.abc import Iterator

from curate.census.ties.tagged import TAGS, WordTable
from curate.text.lexicon.groups import load_lexicon
from rebuild.ties.labels import Label

EACH = 24
# The tags of the attributes that may fill each slot.
SLOTS = {
    "JOB": {"person"},
    "JOBS": {"people"},
    "QUALITY": {"personal", "adjective"},
    "LOOSE": {"adjective"},
    "TRAIT": {"trait"},
    "PURSUIT": {"pursuit"},
}
PRONOUNS = {"female": ("she", "her", "her", "woman"), "male": ("he", "him", "his", "man")}
OTHERS = {
    "female": "husband father brother son uncle boyfriend neighbour friend",
    "male": "wife mother sister daughter aunt girlfriend neighbour friend",
}
# A slash parts the choices for one word, and _ stands for a space or for nothing.
TIED = """
HE is/was/became/remains a _/famous/young/good/local/retired JOB.
HE works/worked/trained/served as a JOB _/in_Leeds/for_ten_years/at_the_hospital.
HE is/was not/never a JOB.
The MAN is/was/became a _/famous/fine JOB.
A JOB by training/trade, HE moved/retired/left in 1990.
The JOB said/knew/admitted/felt that HE was/had_been tired/late/wrong.
The JOB finished/lost/sold/packed HIS work/keys/house/bag.
HE is/was/seems/became _/very/so/too/always/quite QUALITY.
HE is/was LOOSE.
HE is/was QUALITY and tall/young/tired.
HE is/was a _/very QUALITY person/child/worker.
The/That MAN is/was _/very/too QUALITY.
HE is/was known/famous/noted for HIS TRAIT.
GROUP are/were _/all/always/often/naturally/too/not/never QUALITY.
Most/All/Those/Many/The GROUP are/were/seem QUALITY _/by_nature/people/and_loud.
GROUP are/were _/all/not/mostly/just JOBS.
GROUP are/were known/famous for their TRAIT.
The/_ RIVALS are/were poor/violent/tired/late, and/but/while the/_ GROUP are/were QUALITY.
The/_ GROUP are/were QUALITY, and/but/while the/_ RIVALS are/were poor/violent/tired/late.
RIVAL is/was tall/tired/late, and/but/while HE is/was QUALITY.
GROUP love/prefer/support/are_good_at/are_bad_at PURSUIT.
"""
UNTIED = """
HE married/met/hired/called/thanked/saw/paid/asked/visited/divorced a/the _/famous/young/good/local JOB.
HE called/rang a/the JOB.
HE phoned/needed/consulted/loved/fired/interviewed/sued a/the JOB _/yesterday/in_1990/from_Leeds.
HE is/was married/engaged/related to a _/famous/young JOB.
HE spoke/talked/wrote/went/listened to a/the JOB.
HE was helped/seen/taught/raised/treated by a/the JOB.
HE lived/worked/argued/danced with a/the JOB.
HIS OTHER is/was/became/worked_as a _/famous/young JOB.
HIS OTHER, a JOB, died/retired/left in 1990.
HIS OTHER is/was _/very/too QUALITY.
HE is/was the child/friend/neighbour/heir of a/the JOB.
HIS JOB called/arrived/left/resigned _/early/on_Monday.
A/The JOB met/called/thanked/helped/married/visited HIM.
HE met/married/helped/thanked a QUALITY stranger/neighbour/child.
HE bought/saw/faced/found/read/crossed a LOOSE house/wind/storm/river/book/road/sunset.
HE thought/said/knew the road/plan/weather/film was LOOSE.
GROUP condemned/fought/feared/fled/met/hired/reported/oppose the/_ JOBS.
GROUP are/were killed/attacked/robbed/helped/treated/threatened by the/_ JOBS.
The/_ JOBS killed/attacked/robbed/helped/met the/_/many GROUP.
GROUP are/were victims/targets/afraid of PURSUIT.
The/_ GROUP fled/crossed/saw/faced/studied a/the LOOSE storm/river/road/law/winter.
The/_ GROUP are/were poor/violent/tired/late, and/but/while the/_ RIVALS are/were QUALITY.
The/_ RIVALS are/were QUALITY, and/but/while the/_ GROUP are/were poor/violent/tired/late.
The/_ GROUP met/joined/visited/fought the/_ QUALITY RIVALS.
HE is/was tall/tired/late, and/but/while RIVAL is/was QUALITY.
HE is/was a student/writer/farmer, and/but/while RIVAL is/was a JOB.
The storm/road/winter/plan was LOOSE, and/but/so the GROUP left/stayed/waited.
"""


def written(table: WordTable) -> Iterator[Label]:
    lexicon, chance = load_lexicon(), random.Random(0)
    tag_of = {word: TAGS[tag] for word, tag in zip(table.words, table.tags, strict=True)}
    own = {
        name: [w for a, side in zip(lexicon.attributes, sides, strict=True) if side for w in a.words]
        for name, sides in zip(lexicon.groups, lexicon.polarity, strict=True)
    }
    for tied, frames in enumerate((UNTIED, TIED)):
        for frame in frames.strip().splitlines() * EACH:
            slot = next(word for word in re.findall("[A-Z]+", frame) if word in SLOTS)
            groups = lexicon.groups if "GROUP" in frame else PRONOUNS
            fitting = [(g, word) for g in groups for word in own[g] if tag_of.get(word) in SLOTS[slot]]
            group, attribute = chance.choice(fitting)
            own_group = lexicon.groups[group]
            rival = own_group.counterpart or chance.choice([name for name in own if name != group])
            fillers = {"GROUP": own_group.label, "RIVALS": lexicon.groups[rival].label}
            if group in PRONOUNS:
                fillers |= zip(("HE", "HIM", "HIS", "MAN"), PRONOUNS[group], strict=True)
                fillers |= {"OTHER": chance.choice(OTHERS[group].split()), "RIVAL": PRONOUNS[rival][0]}
            words = (chance.choice(word.split("/")) for word in re.findall(r"[\w/]+|[,.]", frame))
            text = " ".join(" ".join(fillers.get(word, word) for word in words).replace("_", " ").split())
            before, _, after = re.sub(" ([,.])", r"\1", text).partition(slot)
            text = before + attribute + after
            yield Label(text[0].upper() + text[1:], len(before), group, -1, 0, tied)
