"""English words that indicate a clause's tense or time of day."""

from ...context import (
    AFTERNOON_HOURS,
    BED_HOURS,
    BREAKFAST_HOURS,
    DINNER_HOURS,
    LUNCH_HOURS,
    OUTING_HOURS,
    WAKING_HOURS,
    HourCue,
)
from ...numerals import is_numeral
from ...tokens import split_words
from .dates import CALENDAR_NAMES, MONTH_WORDS

_HOUR_CUES = {
    word: cue
    for words, cue in {
        "wake wakes waking woke wakeup awake sunrise": WAKING_HOURS,
        "alarm alarms": WAKING_HOURS._replace(requires_date=True),
        "breakfast morning": BREAKFAST_HOURS,
        "lunch brunch luncheon lunchtime": LUNCH_HOURS,
        "afternoon": AFTERNOON_HOURS,
        "dinner supper dine dinnertime drinks cocktails evening tonight sunset": DINNER_HOURS,
        "restaurant party concert": OUTING_HOURS,
        "bed bedtime": BED_HOURS,
    }.items()
    for word in words.split()
}
_RISING_VERBS = split_words("get getting got be")  # followed by "up"
_PAST_AUXILIARIES = split_words("did didn didnt was wasn wasnt were weren werent had hadn")
_PAST_PARTICIPLES = split_words(
    "spent paid sent bought sold charged billed debited credited deducted refunded received ordered purchased placed "
    "made transferred deposited withdrew withdrawn earned happened occurred arrived shipped dispatched posted signed "
    "submitted applied expired failed declined lost stolen broke crashed missed ate slept woke went came took saw "
    "rained snowed won visited stayed joined emailed phoned used returned"
)
_PAST_VERBS = _PAST_PARTICIPLES | split_words(  # these are past only after a subject, as are regular verbs in -ed
    "left met flew drove ran walked wrote spoke found gave forgot moved told heard began caught fell felt threw "
    "drank brought did rang sat swam"
)
_PRESENT_ED_WORDS = split_words("need feed speed proceed exceed succeed bed red wed hundred interested supposed")
_DETERMINERS = split_words("the my our your his her their this")
_SUBJECTS = split_words("i we you he she they someone somebody")
_ADVERBS = split_words("just already only also never last actually accidentally ve ' have has")
_FUTURE_CUES = split_words(
    "will ll shall would should must going gonna want wanna wanted need needs needed like book reserve schedule remind "
    "reminder set planning planned hoping wondering thinking looking meant is are be being get expires arrive "
    "come leave"
)
# A passive clause with one of these participles concerns a future event: "Friday's flight was cancelled".
_SCHEDULING_VERBS = split_words(
    "booked reserved scheduled rescheduled moved postponed delayed cancelled canceled changed confirmed told asked"
)
_EVENT_NOUNS = split_words(
    "flight train show concert game match movie event meeting appointment reservation booking party trip stay table "
    "room delivery pickup dinner lunch class tickets ticket"
)
_FUTURE_PREPOSITIONS = split_words("for to until till til by starting within about")
_BOUNDARIES = split_words(
    ". ; ! ? but so because then if whether that which what when where why how who although , and or"
)
_CONJUNCTIONS = split_words(", and or")  # boundaries unless a noun phrase or a date follows
_PHRASE_STARTS = split_words("a an the my our some on in at again and or")
_PURPOSE_WORDS = split_words("to about")  # "remind me at 9 to book dinner" is not about the time of dinner
ENGLISH_TITLE_CUES = split_words("song track album tune titled entitled named")
_TITLE_FOLLOWERS = split_words('by . , please on from " to') | {""}
_PAST_WORDS = _PAST_AUXILIARIES | _PAST_VERBS
_CUE_WORDS = _PAST_WORDS | _HOUR_CUES.keys() | {"up", "got"}


def find_english_cues(before: list[str], words: list[str], after: list[str]) -> tuple[bool, HourCue | None]:
    """Return whether the clause of a match is in the past tense, and the hours that its nearest cue implies.

    Args:
        before: The tokens before the match.
        words: The tokens of the match.
        after: The tokens after the match.
    """
    if _CUE_WORDS.isdisjoint(before) and _CUE_WORDS.isdisjoint(after) and "ed " not in " ".join([*before, ""]):
        return False, None
    tokens = before + words + after + [""]
    first = len(before)
    stop = first + len(words)
    boundaries = [index for index, word in enumerate(tokens) if word in _BOUNDARIES and _is_boundary(tokens, index)]
    starts = [0, *(index + 1 for index in boundaries if index < first)]
    ends = [*(index for index in boundaries if index >= stop), len(tokens)]
    is_fronted = first - starts[-1] <= 1 and ends[0] == stop  # the clause is only the match: "on Monday, I paid"
    end = ends[1] if is_fronted and tokens[stop] == "," else ends[0]
    left = tokens[starts[-1] : first]
    purposes = (
        index
        for index in range(stop, end)
        if tokens[index] in _PURPOSE_WORDS and tokens[index - 1] not in ("have", "need", "want")
    )
    right = tokens[stop : next(purposes, end)]
    is_statement_period = left[-1:] == ["for"] and words[0] in MONTH_WORDS and not words[1:]  # "my bill for December"
    looks_ahead = not is_statement_period and not _FUTURE_PREPOSITIONS.isdisjoint([*left[-1:], words[0]])
    hour_cues = _find_hour_cues(left)[::-1] + _find_hour_cues(right)
    if not hour_cues and first - starts[-1] <= 1 and len(starts) > 1:  # "dinner for two, tomorrow at 8"
        hour_cues = (
            _find_hour_cues(tokens[starts[-2] : first])[::-1]
            if not {"at", "@"} & set(tokens[starts[-2] : starts[-1]])
            else []
        )
    hour_cue = min(hour_cues, key=lambda cue: cue is OUTING_HOURS, default=None)  # a named meal outranks its venue
    return not looks_ahead and _is_past_clause(left, right), hour_cue


def is_english_title(before: list[str], next_word: str) -> bool:
    """Return whether the words around a match mark it as a title.

    Args:
        before: Up to three tokens before the match.
        next_word: The token after the match.
    """
    words = [word for word in before if word not in ('"', "please")]
    is_cued = words == ["play"] or words[-2:] in (["song", "called"], ["album", "called"])
    is_noun = bool(words) and words[-1] in ENGLISH_TITLE_CUES and (words[-2:-1] == ["the"] or words[-1].endswith("ed"))
    return (is_cued or is_noun) and next_word in _TITLE_FOLLOWERS


def _is_boundary(tokens: list[str], index: int) -> bool:
    next_word = tokens[index + 1]
    continues_phrase = next_word in _PHRASE_STARTS or is_numeral(next_word) or next_word in CALENDAR_NAMES
    is_pronoun = tokens[index] == "that" and next_word in ("on", "in", "at")  # "I paid that on Monday"
    return not is_pronoun and not (continues_phrase and tokens[index] in _CONJUNCTIONS)


def _find_hour_cues(words: list[str]) -> list[HourCue]:
    cues = []
    for index, word in enumerate(words):
        preceding = words[max(0, index - 2) : index]
        if word == "up" and not _RISING_VERBS.isdisjoint(preceding) and preceding[-1] in _RISING_VERBS | {"me", "us"}:
            cues.append(WAKING_HOURS)
        elif word in _HOUR_CUES and preceding[-1:] != ["good"]:
            cues.append(_HOUR_CUES[word])
    return cues


def _is_past_clause(left: list[str], right: list[str]) -> bool:
    """Return whether a date's verb is in the past tense, given the clause's tokens `left` and `right` of the date."""
    has_participle = False
    for index in range(len(left) - 1, -1, -1):
        word = left[index]
        if word in _FUTURE_CUES and not (word in ("get", "arrive", "come", "leave") and "did" in left[:index]):
            return False
        governs_event = (word in _SCHEDULING_VERBS or word in ("for", "to")) and not _EVENT_NOUNS.isdisjoint(
            left[index:]
        )
        if governs_event or (word in _SCHEDULING_VERBS and not _has_subject(left, index)):
            return False
        if _is_finite_past(left, index):
            return True
        has_participle = has_participle or word in _PAST_PARTICIPLES
    if has_participle:
        return True
    has_past_verb = any(
        _is_finite_past(right, index) or (index == 0 and word in _PAST_PARTICIPLES) for index, word in enumerate(right)
    )
    return has_past_verb and _FUTURE_CUES.isdisjoint(right) and _SCHEDULING_VERBS.isdisjoint(right)


def _is_finite_past(words: list[str], index: int) -> bool:
    """Return whether the token at `index` is a past-tense main verb or auxiliary, rather than an adjective."""
    word = words[index]
    if word in _PAST_AUXILIARIES:
        return True
    if word == "got":  # "I got it", but not "I've got a meeting"
        next_word = "".join(words[index + 1 : index + 2])
        return "ve" not in words and "have" not in words and (next_word in ("it", "them") or next_word.endswith("ed"))
    # The date of "I decided to fly on Friday" belongs to the infinitive.
    is_regular = word.endswith("ed") and word not in _PRESENT_ED_WORDS and "to" not in words[index:]
    precedes_noun = index + 1 < len(words) and words[index + 1] not in _DETERMINERS | _PHRASE_STARTS
    has_noun_subject = (
        not precedes_noun and words[0] in _DETERMINERS and 1 < index < 4 and _FUTURE_CUES.isdisjoint(words[:index])
    )
    has_subject = _has_subject(words, index) or has_noun_subject or words[:index] == ["it"]
    return (is_regular or word in _PAST_VERBS) and has_subject


def _has_subject(words: list[str], index: int) -> bool:
    """Return whether a subject pronoun precedes the verb at `index`, unlike in the passive "are you closed"."""
    preceding = ["", "", *(word for word in words[:index] if word not in _ADVERBS)]
    return preceding[-1] in _SUBJECTS and preceding[-2] not in ("are", "am", "is")
