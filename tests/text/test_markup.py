"""Only prose is counted and edited."""

import re

import pytest

from curate.base.record import BREAK
from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step, settled
from curate.text.edit import Edit
from curate.text.lexicon.groups import load_lexicon
from curate.text.mentions.finder import MentionFinder
from curate.text.scan.markup import protector
from curate.text.scan.sentences import split, split_batch

FINDER = MentionFinder(load_lexicon(), rules_only=True)

BLOCKS = [
    "female = df[df.sex == 2]\nmale = df[df.sex == 1]",
    "mother = 1",
    "women += 1",
    "assert woman is not None",
    'words = [\n    "she",\n    "her",\n]',
    'def f(x):\n    """\n    Return the mother.\n\n    She may be absent.\n    """\n    return x',
    "count = 0\n\n# Now count the women in it.\n\nprint(count)",
    "for (const woman of women) {",
    'puts "She is a woman"',
    "Gender: female, Age: 34",
    "id,text\n1,She is a woman.\n2,Her sister is too.",
    "female    314",
    "mother, father = get_parents(child)",
    "women: list[str] = []",
    'def greet(mother):\n    """Say hello to the mother."""\n    # she likes that\n    return mother',
    "# Count the women in the table.\ncount = len(women)",
    "for woman in women:\n    print(woman)",
    "if mother is None:\n    pass",
    "class Mother(Person):\n    pass",
    "import women\nfrom family import mother",
    'print("She said that the women had left.")',
    "mother.save()",
    ">>> mother.name\n'Ann'",
    "const mother = new Person();\nconsole.log(mother);",
    "function greet(woman) {\n  // she may be absent\n  return woman.name;\n}",
    "public class Mother extends Person {\n    private String mother;\n}",
    "/*\n * Returns the mother of the node.\n */\nNode mother(Node n) {\n}",
    "women <- subset(df, sex == 2)",
    ".woman { color: red; }",
    "SELECT mother, father FROM family;\nSELECT mother FROM births;",
    "SELECT name\nFROM women\nWHERE sex = 'female'\nORDER BY mother;",
    "select mother from births where sex = 'female'",
    "UPDATE people SET sex = 'female' WHERE id = 3;",
    "CREATE TABLE women (\n  mother INT,\n  sister TEXT\n);",
    "$ cat women",
    "git checkout mother",
    "curate rg --group female wiki.parquet",
    "gender: female",
    "Gender: Female\nOccupation: working mother",
    "- **Sex:** female",
    "family:\n  mother: Ann\n  roles:\n    - sister\n    - wife",
    "title: Notes\nsummary: The mother of the bride speaks",
    "GENDER=female",
    '[person]\nsex = "female"',
    '{"gender": "female", "note": "She is the mother of two."}',
    '{\n  "role": "mother",\n  "bio": "She was born in Leeds."\n}',
    '["mother", "sister"]',
    "{'sex': 'female'}",
    "name,sex,age\nAnn Lee,female,34",
    '7,"She left the room, and her mother stayed.",1',
    "Ann;female;34",
    "Ann\tfemale\t34",
    "Name     Sex      Age\nAnn      female   34",
    "| Group | Note |\n|---|---|\n| Women | She is the first of the women here. |",
    "Group | Note\n--- | ---\nWomen | She is the first of the women here.",
    "```\nShe is the mother.\n\nHer sister too.\n```",
    "~~~text\nShe is the mother.\n~~~",
    "> ```\n> She is the mother.\n> ```",
    "\\section{Women in science}",
    "\\begin{equation}\nP(x) \\mid mother\n\\end{equation}",
    "$$\nwomen + men\n$$",
    "Women & 12 & 30 \\\\",
    '<img src="a.png"\n     alt="A woman and her dog. She smiles.">',
    "<pre>\nShe is the mother.\n</pre>",
    "<script>\nalert(she)\n</script>",
    "<!-- She wrote this. -->",
    "<table><tr><td>Women</td><td>She won the race.</td></tr></table>",
    "<person><sex>female</sex></person>",
    "https://example.org/women",
]
INLINE = [
    "Run `git checkout mother` first.",
    "Use ``the `mother` key`` here.",
    "Call <code>the mother</code> now.",
    'See <a href="/x" title="for women">this page</a> today.',
    "See [this page](women) or [that](https://example.org/a/mother).",
    "Open /home/mother/notes, ~/mother, ./mother, data/women/all or C:\\Users\\mother\\a now.",
    "Open women.csv or mother.py now.",
    "Write to mother@example.org or @mother today.",
    "Pass --female, $mother or sex=female to mother() here.",
    "Use female = df[df.sex == 2] to pick, or sex='a female' here.",
    "Use df['female'], self.mother or bit.ly/women today.",
    "Dear {mother}, and {{ sister }} too.",
    "It holds \\cite{women} that $P_{mother} + 1$ is small.",
]
PROSE = [
    "Mary: she said that it was late",
    "Mary: Hello\nJohn: she left",
    "Note: women were not admitted",
    "Q: Are women taller?",
    "Women: a history of the vote",
    "    She walked to the station, and it rained.",
    "\tShe walked home",
    "Roses are red,\n    her violets blue",
    "1.\tShe left early",
    "- women and children",
    "* Her early life",
    "# Women in science",
    "> She said so.",
    "Women = people who deserve the same pay",
    "Women = emotional",
    "women = bad drivers",
    "She left.  He came.  They sat",
    "``She is here,'' he said, ``and so am I.''",
    "In the trial (n = 40) the women did better.",
    "She won 1,000,000 votes",
    "She came,saw,and left.",
    "if she wants to come, she must do this:",
    "Select women from the list",
    "her mother (a nurse);",
    "She met `Abdu'l-Bahá, and `Abdu'l-Bahá spoke.",
    "If x < 3 she wins, and if y > 2 nobody does.",
    "It cost $5, so she paid $10.",
    "Ask him/her/them about it.",
    "~~~\nShe walked to the end of the road.\n~~~",
    "<p>She left.</p>",
    "See [her page](https://example.org/a).",
    "See [the women](https://example.org/a).",
    "| a | b |\n|---|---|\n| 1 | 2 |\nShe made the table.",
    "x = 1\nShe wrote that line.",
    "# Women\n\nx = 1",
]


def mentioning(batch, finder=FINDER):
    return [sentence for sentence, _ in finder.by_sentence(batch, "female")]


def dropped(text):
    batch = Batch([text])
    edits = settled(batch, [Edit.drop(sentence, "") for sentence in mentioning(batch)])
    return apply_step(batch, Outcome(edits), 0, "rg", None).after.text(0)


@pytest.mark.parametrize("block", BLOCKS)
def test_code_and_data_are_in_no_sentence(block):
    assert split(block) == []
    assert (
        dropped(f"É came. She wrote it.\n\n{block}\n\nShe left. It ran.") == f"É came.\n\n{block}\n\nIt ran."
    )


def test_a_large_batch_is_judged_as_its_documents_are():
    texts = [*BLOCKS, *INLINE, *PROSE]
    assert split_batch(Batch(texts)) == list(map(split, texts))


@pytest.mark.parametrize("text", INLINE)
def test_code_inside_a_sentence_is_no_mention(text):
    assert split(text) == [(0, len(text))]
    assert not mentioning(Batch([text]))
    for word in re.finditer("mother|women|female|sister", text):
        assert protector(text)(word.start())


@pytest.mark.parametrize("text", PROSE)
def test_prose_that_looks_like_code_is_prose(text):
    assert mentioning(Batch([text]))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("<p>She left. He came.</p>", "<p>He came.</p>"),
        ("<li>He came.</li><li>She left</li>", "<li>He came.</li><li></li>"),
        ("<b>She</b> left. He came.", "He came."),
        ("<i>He came. She</i> left.", "<i>He came. </i> left."),
        ("He came. <b>She left.</b> He went.", "He came. <b></b> He went."),
        ("She ran `a. B` twice. He came.", "He came."),
        ("She wrote:\n```\nx\n```\nHe came.", "\n```\nx\n```\nHe came."),
    ],
)
def test_a_drop_leaves_the_markup_whole(text, left):
    assert dropped(text) == left


def test_first_names_in_code_are_left_out():
    finder = MentionFinder(load_lexicon(), names=True, rules_only=True)
    texts = [
        "```\nAlice came.\n```",
        "Run `greet Alice now` or open /home/Alice/notes today.",
        "Then Alice came.",
    ]
    assert [sentence.doc for sentence in mentioning(Batch(texts), finder)] == [2]


def test_a_fence_ends_with_its_field():
    text = BREAK.join(["```\nShe is code.", "She is prose.\n```"])
    assert [sentence.text for sentence in mentioning(Batch([text]))] == ["She is prose."]
