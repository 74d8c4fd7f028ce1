"""Plain statements for the OpenDialKG relations that the corpus leaves as raw templates."""

from __future__ import annotations

# {s} is the subject and {o} the object, in the relation's forward direction.
_STATEMENTS = {
    "Adapted From": "{s} is adapted from {o}",
    "Appears In Book": "{s} appears in {o}",
    "Arena/Stadium": "{s} plays at {o}",
    "Artist": "{s} is by {o}",
    "Award Won": "{s} won {o}",
    "Champion": "{o} won {s}",
    "Children": "{o} is a child of {s}",
    "Coaching history": "{s} coached {o}",
    "Composer": "{s} is composed by {o}",
    "Conference": "{s} is in {o}",
    "Contained by": "{s} is in {o}",
    "Country of nationality": "{s} is from {o}",
    "Created By": "{s} is created by {o}",
    "Current team head coached": "{s} is head coach of {o}",
    "Drafted": "{s} was drafted by {o}",
    "Film appeared in": "{s} appeared in {o}",
    "Film Executive Produced": "{s} was an executive producer of {o}",
    "Game": "{s} played for {o}",
    "has_person": "{o} is from {s}",
    "Home venue for": "{s} is the home venue of {o}",
    "Influenced By": "{s} is influenced by {o}",
    "Instrument Played": "{s} plays {o}",
    "Leader of": "{s} leads {o}",
    "Lyricist": "{s} has lyrics by {o}",
    "Matches Lost": "{s} has played against {o}",
    "Member of": "{s} is a member of {o}",
    "music_by": "{s} has music by {o}",
    "Musical Genre": "{s} has genre {o}",
    "Named after": "{s} is named after {o}",
    "Next in series": "{s} is followed by {o}",
    "Olympic game contested": "{s} was contested at {o}",
    "Olympics participated in": "{s} took part in {o}",
    "Organization founded": "{s} founded {o}",
    "Part of series": "{s} is part of {o}",
    "Performed by": "{s} is performed by {o}",
    "Place Musical Career Began": "{s} began in {o}",
    "Place of birth": "{s} was born in {o}",
    "Place of death": "{s} died in {o}",
    "Player": "{o} played for {s}",
    "Player statistics": "{o} played for {s}",
    "Position(s)": "{s} plays as {o}",
    "Program creator": "{s} is created by {o}",
    "Recorded by": "{s} is recorded by {o}",
    "Recording performance": "{o} has recorded on {s}",
    "Romantic relationship (with celebrities)": "{s} had a relationship with {o}",
    "Romantically involved with": "{s} had a relationship with {o}",
    "Runner-up": "{o} was runner-up in {s}",
    "Sibling": "{s} is a sibling of {o}",
    "Sport": "{s} plays {o}",
    "Sport played": "{s} plays {o}",
    "Sport Team Location": "{s} is based in {o}",
    "Spouse (or domestic partner)": "{s} is a spouse or partner of {o}",
    "Starring TV role": "{s} starred in {o}",
    "State/Province/Region": "{s} is in {o}",
    "Team coached": "{s} coached {o}",
    "Team Owned": "{s} owns {o}",
    "TV program produced": "{s} produced {o}",
    "TV regular appearance": "{s} appears regularly on {o}",
    "Winner": "{o} won {s}",
}


def statement(subject: str, relation: str, object_: str) -> str:
    """A forward triple in words. Other relations take the corpus's own form, "X has genre Y"."""
    if relation in _STATEMENTS:
        return _STATEMENTS[relation].format(s=subject, o=object_)
    name = relation.rpartition("/")[2].replace("_", " ").lower().removeprefix("has ")
    return f"{subject} has {name} {object_}"
