"""Short lists of words that matching has to know, by language. All are in their folded form."""

SMALL_WORDS = {
    code: frozenset(words.split())
    for code, words in {
        "ca": "a amb de del el els en i la les per un una",
        "da": "af den det en et for i med og pa til",
        "de": "am auf aus das dem den der des die ein eine fur fuer im in mit und von zu zum zur",
        "en": "a an and at by for from in of on the to with &",
        "es": "a al con de del el en la las los para por un una y",
        "fr": "a au aux avec d de des du en et l la le les pour sur un une",
        "it": "a con da del della di e gli i il in la le lo per un una",
        "nl": "de een en het in met op van voor",
        "no": "av den det en et for i med og pa til",
        "pl": "dla do i na w z ze",
        "pt": "a as com da das de do dos e em o os para um uma",
        "ru": "в для и из к на по с со",
        "sv": "av den det en ett for i med och pa till",
        "uk": "в для до з і на у",
    }.items()
}
"""Articles, prepositions and "and". Words that change the meaning, like "without", are not here."""

NUMBERS = {
    code: {word: str(number) for number, word in enumerate(words.split(), 1) if word != "-"}
    for code, words in {
        "de": "eins zwei drei vier funf sechs sieben acht neun zehn elf zwolf",
        "en": "one two three four five six seven eight nine ten eleven twelve",
        "es": "uno dos tres cuatro cinco seis siete ocho nueve diez once doce",
        "fr": "- deux trois quatre cinq six sept huit - dix onze douze",
        "it": "uno due tre quattro cinque sei sette otto nove dieci undici dodici",
        "nl": "- twee drie vier vijf zes zeven acht negen tien elf twaalf",
        "pt": "- dois tres quatro cinco seis sete oito nove dez onze doze",
        "ru": "один два три четыре пять шесть семь восемь девять десять",
    }.items()
}
"""The words for the numbers from one on. A hyphen replaces one that has another common meaning."""

IRREGULAR_PLURALS = dict(
    pair.split(":")
    for pair in """
    bookshelf:bookshelves cactus:cacti calf:calves child:children elf:elves foot:feet
    fungus:fungi goose:geese half:halves hoof:hooves index:indices knife:knives leaf:leaves
    life:lives loaf:loaves louse:lice man:men matrix:matrices mouse:mice ox:oxen person:people
    scarf:scarves shelf:shelves thief:thieves tooth:teeth wife:wives wolf:wolves woman:women
    """.split()
)
"""English nouns, each with the plural that no rule gives."""
