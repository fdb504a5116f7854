"""How `RunFolder` claims its folder, writes a part and finishes."""
