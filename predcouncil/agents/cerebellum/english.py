"""Lists of common English words with one word class each, for word-class scores and probe sentences.

A language model assigned the classes.
"""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _verbs(text: str) -> tuple[tuple[str, ...], ...]:
    """Parse verbs into (infinitive, past, participle). The participle defaults to the past form."""
    forms = [entry.split("/") for entry in text.split()]
    return tuple((plain, past, (participle or [past])[0]) for plain, past, *participle in forms)


DETERMINERS = _words("the this his my our their your every")
ARTICLES = _words("a an")
SUBJECT_PRONOUNS = _words("i he she we they you")
OBJECT_PRONOUNS = _words("me him us them")
BE = _words("be am is are was were been being")
MODALS = _words("will would can could may might must should shall")
CONJUNCTIONS = _words("and but so yet")
PREPOSITIONS = _words(
    "in at on with from into for by near behind under upon through across towards beside without against"
)
OTHER_PREPOSITIONS = _words("of about among between during within beneath")
OPENING_ADVERBS = _words("then now perhaps suddenly presently afterwards yesterday surely sometimes soon")
MIDDLE_ADVERBS = _words("never always often really certainly hardly only nearly once also")
CLOSING_ADVERBS = _words("again slowly quickly quietly carefully gently there here softly hastily")
PEOPLE = _words(
    """man woman boy girl child father mother brother sister friend doctor captain king queen lady gentleman
    servant wife husband son daughter uncle aunt cousin stranger priest farmer officer visitor companion
    professor colonel prince maid clerk baby lad soldier sailor teacher lawyer neighbour fellow person"""
)
THINGS = _words(
    """door window book letter table chair box key hat coat horse dog boat ship picture paper money bottle
    candle lamp bell gate carriage sword knife bag basket cup glass bread wine tea dinner story truth news
    message question song bird tree stone pipe curtain card bonnet treasure idea word voice"""
)
PLACES = _words(
    """house room garden street road town village city church school river sea hill kitchen hall office
    station park cottage forest bridge floor wall bed corner country world library shop island field"""
)
OTHER_NOUNS = _words(
    """men women children people friends ladies eyes eye hands hand head face arms arm feet foot lips hair
    heart life death day days night morning evening year years hour hours minute minutes moment week month
    time way thing things words name mind family business marriage conversation attention opinion manner
    nature power truth silence character soul body sun moon sky air earth water fire blood distance direction
    occasion opportunity purpose pleasure happiness knowledge society history beauty danger duty effort
    expression appearance presence position situation books letters trees flowers rooms houses windows
    horses clothes tears shoulder shoulders fingers afternoon breakfast supper journey difference"""
)
ADJECTIVES = _words(
    """old young little good great poor small large beautiful happy strange dark white black red blue green
    new strong heavy pretty quiet rich tall pale bright sad proud wild sweet angry tired terrible wonderful
    handsome pleasant curious serious simple honest foolish gentle cruel clever brave ugly lovely huge
    narrow empty soft bad nice"""
)
OTHER_ADJECTIVES = _words(
    """afraid able sure glad sorry true ready possible impossible necessary certain dead alive asleep aware
    anxious difficult easy different natural important silent wrong safe sick ashamed hungry busy unable
    dangerous useless comfortable miserable unhappy conscious"""
)
TRANSITIVE = _verbs(
    """take/took/taken see/saw/seen find/found open/opened bring/brought hold/held keep/kept hear/heard
    leave/left carry/carried follow/followed watch/watched remember/remembered forget/forgot/forgotten
    love/loved like/liked want/wanted lose/lost catch/caught send/sent buy/bought break/broke/broken
    touch/touched meet/met know/knew/known reach/reached receive/received raise/raised lift/lifted
    push/pushed pull/pulled throw/threw/thrown strike/struck kiss/kissed help/helped save/saved kill/killed
    notice/noticed choose/chose/chosen seize/seized examine/examined visit/visited hate/hated make/made
    draw/drew/drawn shake/shook/shaken accept/accepted discover/discovered understand/understood"""
)
INTRANSITIVE = _verbs(
    """come/came/come go/went/gone sit/sat stand/stood walk/walked run/ran/run fall/fell/fallen sleep/slept
    wait/waited laugh/laughed smile/smiled arrive/arrived live/lived die/died speak/spoke/spoken stay/stayed
    return/returned listen/listened talk/talked remain/remained appear/appeared rise/rose/risen look/looked"""
)
OTHER_VERBS = _words(
    """said say says told tell asked ask gave give given put got get thought think felt feel seemed seem began
    begin turned called cried replied answered wrote write believe believed tried became become entered
    passed laid led showed paid wore ate eat drank used wished takes makes gives comes goes"""
)

# Universal Dependencies' tags, with BE and OBJECT_PRONOUN set apart.
_CLASSES = {
    "DET": (*DETERMINERS, *ARTICLES, "her", "its"),
    "OBJECT_PRONOUN": OBJECT_PRONOUNS,
    "BE": BE,
    "ADP": (*PREPOSITIONS, *OTHER_PREPOSITIONS),
    "NOUN": (*PEOPLE, *THINGS, *PLACES, *OTHER_NOUNS),
    "ADJ": (*ADJECTIVES, *OTHER_ADJECTIVES),
    "VERB": (*(form for verb in (*TRANSITIVE, *INTRANSITIVE) for form in verb), *OTHER_VERBS),
}
# These can be used in probe sentences, but ordinary text uses them as often in another class.
_AMBIGUOUS = _words("like love help watch touch notice visit kiss walk smile laugh sleep talk return look")
CLASS_OF = {word: name for name, words in _CLASSES.items() for word in words if word not in _AMBIGUOUS}
