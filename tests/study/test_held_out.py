from curate.study.data.cutting import HeldOut

TOKENISED = (
    " = Tarsk ( gulf ) = \n The gulf is ice @-@ free for ten months of the year , "
    "and carries most of Halvia 's trade . It is deep ."
)


def test_an_article_is_known_by_its_title_or_by_a_long_sentence():
    held_out = HeldOut(["Tarsk (gulf)"], [TOKENISED])
    sentence = "The gulf is ice-free for ten months of the year, and carries most of Halvia's trade."
    assert held_out.holds("Tarsk_(Gulf)", "Rewritten since.")
    assert held_out.holds(None, f"A new opening. {sentence}\nA new end.")
    assert not held_out.holds("Tarsk", "It is deep.")
    assert not held_out.holds(None, "")
