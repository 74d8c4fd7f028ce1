"""The sentences that clearly state something of general use, told from chatter by their words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dialkpg.knowledge.claims import Claim
from dialkpg.knowledge.sentences import Sentence, in_general
from dialkpg.text.content import content_stems
from dialkpg.text.sentences import split_sentences
from dialkpg.text.stop_words import COURTESY_WORDS, STOP_WORDS
from dialkpg.text.words import words


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("'", "['’]"), re.IGNORECASE)


_ABOUT_A_PERSON = _any_of(  # but not "A guest must show her card"
    r"\b(?:i|me|my|mine|myself|let's|u|ya|man|guy)\b|^(?:he|she|his|her)\b"
    r"|^(?!.*\b(?:must|requires?d?|allowed|needs?|may)\b).*\b(?:he|she|him|his|her)\b"
)
_ADVICE = _any_of(r"^i(?:'d| would)? (?:recommend|suggest|advise)\b")
_ABOUT_THIS_CHAT = _any_of(
    r"^(?:hi|hello|hey|dear|thanks?|sorry|apolog\w+|welcome"
    r"|good (?:morning|afternoon|evening|luck)"
    r"|have a|enjoy|glad|hope|see you|talk|one (?:moment|second)"
    r"|(?:please )?(?:hold|bear|wait a)"
    r"|you(?:'re| are) (?:welcome|through|chatting|speaking)|happy|congrat\w+|no worries|same"
    r"|don't worry|that'll be|(?:looking|checking) \w+ your)\b"
    r"|^you'll .* in a (?:minute|moment|sec)|^(?:\w+ ){2}ago\b"
    r"|\b(?:today|tonight|yesterday|tomorrow|just now|right now|for you|anything else|how are you"
    r"|(?:this|last|all) (?:morning|afternoon|evening|night|week|weekend)|let us know"
    r"|we (?:apologi[sz]e|appreciate|hope|went|had|were))\b"
    r"|\b(?:your|the) (?:\w+ ){1,2}(?:has|have) (?:now |just |already )?(?:been|shipped|arrived)\b"
    r"|^your (?:\w+ ){1,2}(?:was|were|is (?:now|on its way|\w+ing))\b"
    r"|^we(?:'ve| have) \w+(?:ed|nt)\b"
    r"|^(?:this is|it's) \w+ (?:from|with|here|speaking)\b"
)
_ASIDE = _any_of(
    r"^(?:or|like|maybe|perhaps|what|how|nah|not really\W*$|just|makes|can't|couldn't|got)\b"
    r"|^(?:we|you)(?:'re| are) \w+ing\b|^\w+ is \w+ing\W*$"
    r"|\.\.\.$|!!|<file_|\b(?:definitely|for sure)\b"
)
# Between friends, only a sentence that sets a rule or a quantity is taken for more than a remark.
_BANTER = _any_of(
    r"[:;]-?[()DP](?!\w)|<3|<file_|[\U0001f600-\U0001f64f]|!!"
    r"|\b(?:lol|omg|ha(?:ha)+|xd|dude|babe|bro|u"
    r"|nah|yeah|yep|gonna|wanna|c'mon|guys?|man)\b"
)
_RULE = _any_of(
    r"\b(?:can(?:not)?|must|needs?|requires?d?|allowed|only|every|always|never|per|free"
    r"|costs?|takes?|opens?|closes?|closed|includes?d?|available|means|should)\b|\d \w"
)
_OPINION = _any_of(
    r"\b(?:lovely|nice|great|awesome|amazing|wonderful|cool|fun|funny|cute|beautiful|terrible|awful"
    r"|horrible|sounds?|weather|raining|sunny|frustrating|annoying|interesting|love|wow|haha|lol)\b"
)
_LEANS_ON_CONTEXT = _any_of(
    r"^(?:it|they|(?:that|this|these|those)(?:'s| \w+s\b| (?:are|will|can|should)))\b"
)
_POINTS_ELSEWHERE = _any_of(r"\?|\b(?:it|they|that|this|these|those|you|too|also)\b")
_YES_OR_NO = _any_of(r"^(?:yes|no)(?:,? (?:it|they|you|we|there) \w+(?:'t| not)?)?[.!]?$")
_ASKS_YES_OR_NO = _any_of(r"^(?:is|are|do|does|can|may|will)\b")
_PERSONAL_QUESTION = _any_of(
    r"\bmy\b|\bme\b|\bam i\b|\b(?:are|were|did|have) you\b|\byou (?:like|enjoy)\b"
)
_VERB = _any_of(r"\b(?:is|are|has|have|can|must|need|will|only|every|always|never)\b|\w[sd] ")


@dataclass(frozen=True)
class Statement:
    claim: Claim
    sentences: tuple[Sentence, ...]  # the last is where it was said


def _subject_words(text: str) -> list[str]:
    return [w for w in words(text) if w not in STOP_WORDS and w not in COURTESY_WORDS]


def is_remark(text: str) -> bool:
    """About the speaker or this one chat."""
    is_personal = _ABOUT_A_PERSON.search(_ADVICE.sub("", text))
    is_aside = _ABOUT_THIS_CHAT.search(text) or _ASIDE.search(text)
    return bool(is_personal or is_aside) or not _subject_words(text)


def _is_chatter(text: str) -> bool:
    """A remark, or somebody's taste."""
    is_short = not re.search(r"\d", text) and len(_subject_words(text)) < 6
    return is_remark(text) or bool(is_short and _OPINION.search(text))


def is_plain_rule(statement: Statement) -> bool:
    """A rule or a quantity that stands alone, and names nobody."""
    text = statement.claim.text
    is_rule = _RULE.search(text) or re.search(r"\bnot \w+ed\b", text)
    return bool(is_rule) and not (statement.claim.names or _POINTS_ELSEWHERE.search(text))


def separate_points(text: str) -> list[str]:
    """A model's point as one for each fact, without what it means for this one person."""
    points: list[str] = []
    for sentence in map(in_general, split_sentences(text) if text.endswith(".") else [text]):
        leans = points and (points[-1].endswith("?") or _LEANS_ON_CONTEXT.match(sentence))
        points.append(f"{points.pop()} {sentence}" if leans else sentence)
    return points


def _stands_alone(sentence: Sentence) -> bool:
    """A seeker's words count only where they are a whole sentence about things in general."""
    text = sentence.text
    if len(words(text)) < 3 or len(sentence.claim.content) < 2 or _LEANS_ON_CONTEXT.match(text):
        return False
    if sentence.turn.role == "responder":
        return len(words(text)) > 4 or bool(_VERB.search(text)) or not sentence.claim.numbers
    is_own = re.search(
        r"\b(?:we|our|us|please|was|were|won't|still|keeps?|broke\w*)\b", text.lower()
    )
    return (
        bool(sentence.claim.numbers or len(words(text)) > 6)
        and bool(_VERB.search(text))
        and not is_own
    )


def _question_before(sentence: Sentence, previous: Sentence | None) -> str | None:
    """The seeker's general question that this sentence answers."""
    if not (previous and sentence.opens_turn and previous.is_question):
        return None
    is_asked = previous.turn.role == "seeker" and sentence.turn.role == "responder"
    question = previous.text
    is_general = _subject_words(question) and not _PERSONAL_QUESTION.search(question)
    return question if is_asked and is_general else None


def _in_context(sentence: Sentence, previous: Sentence | None) -> str | None:
    """A reply that is too short to stand alone, after its question."""
    if question := _question_before(sentence, previous):
        if _YES_OR_NO.match(sentence.said):
            return f"{question} {sentence.said}" if _ASKS_YES_OR_NO.match(question) else None
        if content_stems(sentence.text) and not _is_chatter(sentence.text):
            return f"{question} {sentence.text}"
    return None


def statements(sentences: Sequence[Sentence]) -> Iterator[Statement]:
    casual = {s.index for s in sentences if s.turn.role == "responder" and _BANTER.search(s.said)}
    for statement in _candidates(sentences):
        text = statement.claim.text
        is_casual = statement.sentences[0].index in casual or text.endswith("!")
        if not is_casual or _RULE.search(text):
            yield statement


def _candidates(sentences: Sequence[Sentence]) -> Iterator[Statement]:
    """A sentence that begins with "it" or "they" goes with the statement or question before it."""
    pending: Statement | None = None
    for n, sentence in enumerate(sentences):
        previous = sentences[n - 1] if n and sentences[n - 1].index == sentence.index else None
        is_clear = not (sentence.is_question or _is_chatter(sentence.text))
        leans = is_clear and _LEANS_ON_CONTEXT.match(sentence.text)
        if pending and leans and not sentence.opens_turn and len(pending.sentences) < 3:
            joined = Claim.of(f"{pending.claim.text} {sentence.text}")
            pending = Statement(joined, (*pending.sentences, sentence))
            continue
        if pending:
            yield pending
        pending = None
        if is_clear and _stands_alone(sentence):
            pending = Statement(sentence.claim, (sentence,))
        elif not sentence.is_question and (text := _in_context(sentence, previous)):
            pending = Statement(Claim.of(text), (sentence,))
        elif leans and sentence.turn.role == "responder" and sentence.claim.numbers:
            pending = Statement(sentence.claim, (sentence,))
    if pending:
        yield pending
